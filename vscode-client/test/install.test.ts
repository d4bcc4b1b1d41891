import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { basePythons, pythonPlaces } from "../src/python/discovery";
import { OwnEnvironment } from "../src/python/environment";
import { Pip } from "../src/python/pip";
import { Machine } from "./machine";

const FLAGS = "install --no-input --disable-pip-version-check --no-user";
const WHEEL = "wheels/server.whl";
const NO_ENSUREPIP = "*--without-pip*) ;; *venv*|*ensurepip*) exit 1;;";

function setUp(t: TestContext) {
  const machine = new Machine(t);
  machine.write(WHEEL, "first");
  const pip = new Pip(machine.at("wheels"), { info: () => undefined });
  const environment = new OwnEnvironment(machine.at("own"), pip);
  const install = async () => {
    const places = await pythonPlaces();
    await environment.installServer(() => basePythons(places), {});
  };
  return { machine, pip, environment, install };
}

test("an environment without pip is filled by ensurepip, better by another pip, and best by uv", async (t) => {
  const { machine, pip } = setUp(t);
  const python = machine.python("venv/bin/python", { hasPip: false });
  await pip.installServer(python, false, {});
  machine.python("bin/python3");
  await pip.installServer(python, false, {});
  machine.program(".local/bin/uv");
  await pip.installServer(python, false, {});
  assert.deepEqual(machine.calls, [
    "venv/bin/python -P -m ensurepip",
    `venv/bin/python -P -m pip ${FLAGS} ${WHEEL}`,
    `bin/python3 -P -m pip --python venv/bin/python ${FLAGS} ${WHEEL}`,
    `.local/bin/uv pip install --compile-bytecode --python venv/bin/python ${WHEEL}`,
  ]);
});

test("with no way to install, the error names what to get", async (t) => {
  const { machine, pip } = setUp(t);
  const python = machine.python("venv/bin/python", { hasPip: false }, NO_ENSUREPIP);
  await assert.rejects(pip.installServer(python, false, {}), /neither pip nor ensurepip.*python3-venv/);
});

test("the environment is made by the first Python that can", async (t) => {
  const { machine, install } = setUp(t);
  machine.python("own/bin/python");
  machine.python("bin/python3.13", {}, NO_ENSUREPIP);
  machine.python("later/python3.13");
  machine.python("bin/python3");
  await install();
  assert.deepEqual(machine.calls, [
    "bin/python3.13 -P -m venv --clear own",
    "later/python3.13 -P -m venv --clear own",
    `own/bin/python -P -m pip ${FLAGS} ${WHEEL}`,
  ]);
});

test("where no Python has ensurepip, the environment is made without pip", async (t) => {
  const { machine, install } = setUp(t);
  machine.python("own/bin/python", { hasPip: false });
  machine.python("bin/python3", {}, NO_ENSUREPIP);
  await install();
  assert.deepEqual(machine.calls.slice(1), [
    "bin/python3 -P -m venv --clear --without-pip own",
    `bin/python3 -P -m pip --python own/bin/python ${FLAGS} ${WHEEL}`,
  ]);
});

test("a new wheel is followed without the network, and only once", async (t) => {
  const { machine, environment } = setUp(t);
  assert.equal(await environment.prepare(), "absent");
  machine.python("own/bin/python", { hasServer: true });
  assert.equal(await environment.prepare(), "ready");
  assert.equal(await environment.prepare(), "ready");
  assert.deepEqual(machine.calls, [
    `own/bin/python -P -m pip ${FLAGS} --no-index ${WHEEL}`,
    `own/bin/python -P -m pip ${FLAGS} --no-index --force-reinstall --no-deps ${WHEEL}`,
  ]);
  machine.write(WHEEL, "second");
  machine.python("own/bin/python", { hasServer: true }, "*) exit 1;;");
  assert.equal(await environment.prepare(), "outdated");
});

test("an extra is asked for by its packages, with their other conditions", async (t) => {
  const { machine, pip } = setUp(t);
  const listed = [
    `"onnx"`,
    `"a>=1; extra == 'run'"`,
    `"b; os_name != 'nt' and extra == 'run'"`,
    `"c; extra == 'dev'"`,
  ];
  const python = machine.python("python", {}, `*requires*) printf '%s\\n' ${listed.join(" ")};;`);
  await pip.installExtra(python, "run", {});
  assert.equal(machine.calls.at(-1), `python -P -m pip ${FLAGS} a>=1 b; os_name != 'nt'`);
});
