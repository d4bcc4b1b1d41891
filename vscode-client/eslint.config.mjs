import tseslint from "typescript-eslint";

const forbid = (files, group) => ({
  files,
  rules: {
    "no-restricted-imports": [
      "error",
      { patterns: [{ group, message: "The two sides share only shared/." }] },
    ],
  },
});

export default tseslint.config(
  { ignores: ["dist", "**/*.mjs"] },
  tseslint.configs.strictTypeChecked,
  {
    languageOptions: {
      parserOptions: { project: ["src/tsconfig.json", "webview/tsconfig.json", "test/tsconfig.json"] },
    },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-floating-promises": [
        "error",
        { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: "test" }] },
      ],
      // A model's text must never be parsed as HTML.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "CallExpression[callee.property.name=/^show(QuickPick|InputBox)$/]:not(:has(Property[key.name='ignoreFocusOut']))",
          message: "Set ignoreFocusOut. A preview gets the focus back late, which would close this box.",
        },
      ],
    },
  },
  forbid(["src/**"], ["**/webview/**"]),
  forbid(["webview/**"], ["**/src/**", "vscode"]),
);
