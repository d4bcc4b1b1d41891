"""Repositories for tests. Git LFS need not be installed: its pointers and objects are written here."""

import hashlib
import os
import subprocess

# The user's own configuration may sign commits, or name filters.
ALONE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", str(folder), *identity, *words]
    return subprocess.check_output(command, env=os.environ | ALONE, stderr=subprocess.PIPE, text=True).strip()


def commit(folder, message="Save"):
    """Commits all in the folder, which becomes a repository if it is none. Gives the commit."""
    for words in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", message]):
        git(folder, *words)
    return git(folder, "rev-parse", "HEAD")


def to_lfs(path, storage):
    """Does as the clean filter of Git LFS: leaves a pointer in the file's place. Gives the object's path."""
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    stored = storage / "objects" / digest[:2] / digest[2:4] / digest
    stored.parent.mkdir(parents=True, exist_ok=True)
    stored.write_bytes(content)
    path.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n")
    return stored
