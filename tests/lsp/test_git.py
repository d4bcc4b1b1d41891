"""Models as Git has them, through a real server."""

import shutil
from urllib.parse import quote

import onnx
import pytest

from tests.support.client import ResponseError, running_server
from tests.support.git import commit, git, to_lfs
from tests.support.models import floats


def save(path, *ops, seed=0, external=False):
    """A chain of ops, each named for its type, after a MatMul whose weights come from `seed`."""
    nodes = [onnx.helper.make_node("MatMul", ["x", "w"], ["MatMul"], "MatMul")]
    for op in ops:
        nodes.append(onnx.helper.make_node(op, nodes[-1].output, [op], op))
    x = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 32])
    weight = onnx.numpy_helper.from_array(floats(32, 32, seed=seed), "w")
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", [x], [], [weight]))
    path.parent.mkdir(parents=True, exist_ok=True)
    (path.parent / "w.bin").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=external, location="w.bin")
    return path


def version(path, revision):
    return f"graphdot-git:{quote(str(path))}?{quote(revision, safe='')}"


async def diff(client, new, old="HEAD"):
    uri = new if isinstance(new, str) else new.as_uri()
    return await client.command("graphdot.diffGraphs", uri=uri, old=old)


async def added(client, new, old="HEAD"):
    return sorted((await diff(client, new, old))["added"])


async def test_commits_the_index_and_the_working_tree(client, tmp_path):
    path = save(tmp_path / "a folder" / "-m? é.onnx")
    commit(tmp_path)
    save(path, "Relu")
    second = commit(tmp_path)
    save(path, "Relu", "Tanh")
    git(tmp_path, "add", ".")
    save(path, "Relu", "Tanh", "Neg")
    staged = version(path, ":0")
    assert await added(client, version(path, second), version(path, f"{second}^")) == ["Relu"]
    assert await added(client, staged, version(path, "HEAD")) == await added(client, staged) == ["Tanh"]
    assert await added(client, path, staged) == ["Neg"]

    assert "Neg" not in (await client.render(staged))["content"]
    git(tmp_path, "add", ".")
    assert "Neg" in (await client.render(staged))["content"]
    shutil.rmtree(path.parent)
    assert "Relu" in (await client.render(version(path, "HEAD")))["content"]
    for revision in ("no-such-branch", "--all"):
        with pytest.raises(ResponseError, match=f"Git has no commit '{revision}'"):
            await client.render(version(path, revision))
    with pytest.raises(ResponseError, match=f"not in commit {second[:8]}$"):
        await client.render(version(tmp_path / "other.onnx", second))


async def test_the_sides_of_a_conflict(client, tmp_path):
    path = save(tmp_path / "m.onnx")
    base = commit(tmp_path)
    save(path, "Relu")
    theirs = commit(tmp_path)
    git(tmp_path, "checkout", base)
    save(path, "Tanh")
    git(tmp_path, "read-tree", "-m", base, commit(tmp_path), theirs)
    assert await added(client, version(path, ":2"), version(path, ":1")) == ["Tanh"]
    assert await added(client, version(path, ":3"), version(path, ":1")) == ["Relu"]


@pytest.mark.parametrize("storage", ["lfs", "elsewhere"])
async def test_lfs_objects_are_read_from_disk(client, tmp_path, storage):
    repository = tmp_path / "repository"
    path = save(repository / "models" / "my model.onnx", external=True)
    git(repository, "init")
    if storage != "lfs":
        git(repository, "config", "lfs.storage", storage)
    model, weights = (to_lfs(file, repository / ".git" / storage) for file in (path, path.parent / "w.bin"))
    head = commit(repository)
    git(repository, "worktree", "add", str(tmp_path / "linked"))
    for folder in (repository, tmp_path / "linked"):
        found = await diff(client, save(folder / "models" / path.name, "Relu", seed=1, external=True))
        assert (found["added"], found["changed"], found["notes"]) == (["Relu"], ["MatMul"], [])

    weights.unlink()
    fetch = f"is not on this machine; fetch it with `git lfs fetch origin {head[:12]} --include"
    assert f"{fetch} models/w.bin`" in (await diff(client, path))["notes"][0]
    model.write_bytes(b"cut short")
    with pytest.raises(ResponseError, match=f"{fetch} 'models/my model.onnx'`"):
        await diff(client, path)


async def test_links_lead_where_they_did_in_the_commit(client, tmp_path):
    save(tmp_path / "v1" / "m.onnx", external=True)
    (tmp_path / "current").symlink_to("v1")
    link = tmp_path / "v1" / "latest.onnx"
    link.symlink_to("../current/m.onnx")
    commit(tmp_path)
    save(tmp_path / "v1" / "m.onnx", "Relu", external=True)
    found = await diff(client, link)
    assert (found["added"], found["changed"], found["notes"]) == (["Relu"], [], [])

    (tmp_path / "untracked.onnx").symlink_to("v1/m.onnx")
    assert await added(client, tmp_path / "untracked.onnx") == ["Relu"]
    save(tmp_path / "v2" / "m.onnx", "Tanh")
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("v2")
    assert await added(client, tmp_path / "current" / "m.onnx") == ["Tanh"]


async def test_a_link_that_leads_to_nothing_in_git_is_named(client, tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    (repository / "m.onnx").symlink_to(save(tmp_path / "outside.onnx"))
    (repository / "circle.onnx").symlink_to("circle.onnx")
    commit(repository)
    with pytest.raises(ResponseError, match=r"m.onnx is a link to .*outside.onnx, which Git does not keep"):
        await diff(client, repository / "m.onnx")
    with pytest.raises(ResponseError, match="in a circle"):
        await client.render(version(repository / "circle.onnx", "HEAD"))


async def test_a_moved_model_is_compared_with_its_old_name(client, tmp_path):
    save(tmp_path / "old" / "m.onnx", external=True)
    commit(tmp_path)
    git(tmp_path, "mv", "old", "new")
    git(tmp_path, "mv", "new/m.onnx", "new/renamed.onnx")
    found = await diff(client, save(tmp_path / "new" / "renamed.onnx", "Relu", seed=1, external=True))
    assert (found["added"], found["changed"], found["notes"]) == (["Relu"], ["MatMul"], [])


async def test_a_saved_model_comes_with_its_variables(client, tmp_path):
    tf = pytest.importorskip("tensorflow")
    module = tf.Module()
    module.w = tf.Variable(floats(4, 4))
    serve = tf.function(lambda x: x @ module.w, [tf.TensorSpec([1, 4])], autograph=False)
    for name in ("model", "old"):
        tf.saved_model.save(module, tmp_path / name, serve)
    commit(tmp_path)
    module.w.assign(floats(4, 4, seed=1))
    tf.saved_model.save(module, tmp_path / "model", serve)
    found = await diff(client, tmp_path / "model")
    assert len(found["weights"]) == 1
    assert found == await diff(client, tmp_path / "model", (tmp_path / "old").as_uri())


@pytest.mark.parametrize("place", ["repository", "linked"])
async def test_a_comparison_is_told_when_the_index_or_head_moves(client, tmp_path, place):
    first = commit(save(tmp_path / "repository" / "models" / "m.onnx").parents[1])
    git(tmp_path / "repository", "worktree", "add", str(tmp_path / "linked"))
    git(tmp_path / "repository", "pack-refs", "--all")
    path = save(tmp_path / place / "models" / "m.onnx", "Relu")
    uri, staged = path.as_uri(), version(path, ":0")

    async def shows_a_change(old):
        return (
            "+ Relu"
            in (await client.command("graphdot.renderDiff", uri=uri, old=old, format="dot"))["content"]
        )

    assert await shows_a_change(staged)
    git(path.parent, "add", ".")
    await client.changed(staged, "disk")
    assert not await shows_a_change(staged)

    assert await shows_a_change("HEAD")
    for words, differs in [
        (["commit", "-m", "Add a Relu"], False),
        (["checkout", "--detach"], False),
        (["reset", "--soft", first], True),
    ]:
        git(path.parent, *words)
        await client.changed(uri, "head")
        assert await shows_a_change("HEAD") == differs


async def test_the_first_commit_is_told_to_a_comparison_that_lacked_it(client, tmp_path):
    uri = save(tmp_path / "m.onnx").as_uri()
    git(tmp_path, "init")
    with pytest.raises(ResponseError, match="no commit yet"):
        await client.command("graphdot.renderDiff", uri=uri, old="HEAD")
    commit(tmp_path)
    await client.changed(uri, "head")


async def test_a_copy_goes_with_its_server_or_if_that_is_killed_with_the_next(tmp_path, monkeypatch):
    path = save(tmp_path / "repository" / "m.onnx")
    commit(path.parent)
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    async def copies_after_drawing(client):
        await client.render(version(path, "HEAD"))
        return set(tmp_path.glob("graphdot-*/m.onnx"))

    async with running_server() as killed, running_server() as client:
        [orphan] = await copies_after_drawing(killed)
        [own] = await copies_after_drawing(client) - {orphan}
        assert orphan.exists()
        killed.process.kill()
        await killed.process.wait()
        await client.render(version(path, ":0"))
        assert (orphan.exists(), own.exists()) == (False, True)
        await client.request("shutdown", None)
        client.notify("exit", None)
        await client.process.wait()
    assert not list(tmp_path.glob("graphdot-*"))
