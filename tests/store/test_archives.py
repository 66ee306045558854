"""Artifacts going to another machine, and what may come back in their place."""

import io
import json
import shutil
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.conftest import install
from tests.data.test_file_forms import zipped
from tomviz.belief.rewrite.corrections import save_correction
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.material import rewrites_of, stories_of
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.errors import TomvizError
from tomviz.negotiation.parts.result import find_trained
from tomviz.storage import cache_dir
from tomviz.store import archives
from tomviz.store.archives import export_result, import_result
from tomviz.store.catalogue import all_results, problems


def files_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed(result, name, change):
    """Without checksums, as the first release exported it, so that the other checks are tried."""
    files, path = files_of(export_result(result)), f"{result.id}/{name}"
    files[own] = manifest(sha256={})(files[own := f"{result.id}/manifest.json"])
    return zipped({**files, path: change(files.get(path))})


def manifest(**changes):
    return lambda content: json.dumps({**json.loads(content), **changes})


def rows(change):
    return lambda content: change(pd.read_parquet(io.BytesIO(content))).to_parquet()


@pytest.fixture
def own_study(worker, tmp_path):
    """Of a user's file, with one rewrite corrected."""
    stories, path = load_stories("builtin", limit=20), tmp_path / "secret folder" / "mine.json"
    path.parent.mkdir()
    path.write_bytes(as_json(stories))
    first = stories.stories[0]
    save_correction(first, replace(rewrite_story(first), setup="You keep wasps."))
    request = StudyRequest(str(path), worker.spec, readout="completion", layers=(1,))
    return run_study(request, worker)


def test_every_shipped_result_exports_and_is_known_again_on_its_return():
    for kind in {type(one): one for one in all_results()}.values():
        assert import_result(export_result(kind)).folder == kind.folder
    assert not (cache_dir() / "results").exists()


def test_a_study_of_ones_own_stories_opens_whole_elsewhere(own_study, tmp_path, monkeypatch):
    content, stories, rewrites = (f(own_study) for f in (export_result, stories_of, rewrites_of))
    assert b"secret folder" not in content
    shutil.rmtree(tmp_path / "secret folder")
    monkeypatch.setenv("TOMVIZ_CACHE", str(tmp_path / "elsewhere"))
    study = import_result(content)
    assert study.folder.parent == tmp_path / "elsewhere" / "results"
    pd.testing.assert_frame_equal(study.edits, own_study.edits)
    assert (stories_of(study), rewrites_of(study)) == (stories, rewrites)
    assert rewrites["builtin-001"].setup == "You keep wasps."


def test_a_path_in_someone_elses_manifest_is_never_followed(own_study, tmp_path, monkeypatch):
    files = {
        f"{own_study.id}/{path.name}": path.read_bytes() for path in own_study.folder.iterdir()
    }
    monkeypatch.setenv("TOMVIZ_CACHE", str(tmp_path / "elsewhere"))
    with pytest.raises(TomvizError, match="is damaged"):
        import_result(zipped(files))


FAULTS = {
    "a newer format": ("manifest.json", manifest(format=99), "has format 99.*Upgrade"),
    "no layers": ("manifest.json", manifest(layers=[]), "is damaged"),
    "deep nesting": ("manifest.json", lambda _: "[" * 10**5, "is damaged"),
    "a cut table": ("edits.parquet", lambda own: own[:-50], "is damaged"),
    "a lost row": ("edits.parquet", rows(lambda own: own[1:]), "is damaged"),
    "a lost column": ("fits.parquet", rows(lambda own: own.drop(columns="ridge")), "is damaged"),
    "text for numbers": ("edits.parquet", rows(lambda own: own.assign(alpha="x")), "is damaged"),
    "cut activations": ("activations.safetensors", lambda own: own[:99], "is damaged"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_result_is_named_and_leaves_nothing_behind(tiny_study, fault):
    name, change, message = FAULTS[fault]
    with pytest.raises(TomvizError, match=f"{tiny_study.id} {message}"):
        import_result(changed(tiny_study, name, change))
    assert list(cache_dir().iterdir()) == []


@pytest.mark.parametrize(
    ("part", "name"),
    [("reader", "probes"), ("prices", "probes"), ("agent", "dials"), ("negotiator", "dials")],
)
def test_a_trained_part_whose_arrays_do_not_fit_is_refused(camp, part, name):
    def spoiled(content):
        arrays = safetensors.numpy.load(content)
        return safetensors.numpy.save(
            {key: own[1:] for key, own in arrays.items()}
            if name == "probes"
            else {"other": next(iter(arrays.values()))}
        )

    with pytest.raises(TomvizError, match="is damaged"):
        import_result(changed(camp.parts[part], f"{name}.safetensors", spoiled))


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(where=st.floats(0, 1), junk=st.binary(min_size=1, max_size=9))
def test_any_damage_to_the_zip_is_refused_or_harmless(tiny_study, where, junk):
    content = export_result(tiny_study)
    at = int(where * len(content))
    try:
        study = import_result(content[:at] + junk + content[at + len(junk) :])
    except TomvizError as error:
        assert "Export" in str(error)
    else:
        pd.testing.assert_frame_equal(study.edits, tiny_study.edits)


def test_files_that_point_outside_the_result_are_left_in_the_zip(tiny_study, tmp_path):
    strays = ["../stray.json", f"{tiny_study.id}/../../stray.json", f"{tmp_path}/stray.json"]
    import_result(zipped({**files_of(export_result(tiny_study)), **dict.fromkeys(strays, "{}")}))
    assert list(tmp_path.rglob("stray*")) == []


def test_a_zip_past_the_limits_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10**6)
    many = {str(number): "" for number in range(archives.MAX_FILES + 1)}
    for files in (many, {"study-a/edits.parquet": bytes(10**6 + 1)}):
        with pytest.raises(TomvizError, match="limit of 50 files or 1 MB"):
            import_result(zipped(files))


def test_an_import_never_replaces_a_result(tiny_study):
    install(tiny_study)
    other = changed(tiny_study, "fits.parquet", rows(lambda own: own.assign(ridge=0.5)))
    with pytest.raises(TomvizError, match="left as it is"):
        import_result(other)


def test_the_commands_export_and_import(tomviz, tiny_study, tmp_path):
    install(tiny_study)
    exported = tomviz("results", tiny_study.id, "--zip", tmp_path / "study.zip")
    shutil.rmtree(cache_dir())
    assert tomviz("import", tmp_path / "study.zip") == exported
    assert tiny_study.id in tomviz("results")[1]


@pytest.mark.parametrize("name", ["manifest.json", "edits.parquet", "activations.safetensors"])
def test_an_import_replaces_a_damaged_result(tiny_study, name):
    install(tiny_study)
    (cache_dir() / "results" / tiny_study.id / name).write_bytes(b"{")
    content = export_result(tiny_study)
    assert export_result(import_result(content)) == content
    assert problems() == []


def test_a_damaged_part_is_not_just_called_untrained(camp):
    install(camp.agent)
    (cache_dir() / "results" / camp.agent.id / "dials.safetensors").write_bytes(b"")
    with pytest.raises(TomvizError, match=f"^The result {camp.agent.id} is damaged"):
        find_trained(type(camp.agent), camp.agent.manifest.model, all_results())
