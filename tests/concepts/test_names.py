"""Every name that is accepted finds its concept, and a damaged concept is called damaged."""

import json

import numpy as np
import pytest

from tests.cli.commands import use_worker
from tests.concepts.test_concepts import fit
from tomviz.api._concept import concept_from
from tomviz.cli.agent_options import strengths_of
from tomviz.concepts import collection
from tomviz.concepts.vector_files import SUFFIXES, export_concept, import_concept
from tomviz.engine.client import Client
from tomviz.errors import TomvizError
from tomviz.store.catalogue import all_results
from tomviz.store.files import DamagedError

NAMES = [
    *("hedging v1.2", "a=b", "x=2", "=", "notes.csv", "old.zip", "yes/no", "..", "~x", "a,b:c"),
    *("--json", "Bob’s  tone", "ß", "丁寧", "😀", "`a` *b*", "CON", "x" * 40),
]
DAMAGE = {
    "a cut vector": ("vectors.safetensors", lambda own: own[:-9]),
    "a changed table": ("pairs.parquet", lambda own: own[::-1]),
    "a changed field": ("manifest.json", lambda own: own.replace(b'"mean"', b'"pca"')),
    "a changed name": ("manifest.json", lambda own: own.replace(b'"blue"', b'"blve"')),
    "an empty manifest": ("manifest.json", lambda _: b""),
}


@pytest.fixture
def client(worker):
    return Client(worker)


def kept(client, name, value=1):
    return collection.keep(name, {1: np.full(32, value, np.float32)}, client.ready.model, "")


def found(client, name):
    return collection.find_concept(name, client.ready.model.name, all_results())


def steered(client, *options):
    strengths = strengths_of(options, client.ready.model.name, all_results())
    return {one.id: strength for one, strength in strengths.items()}


def spoil(concept, name="vectors.safetensors", change=lambda own: own[:-9]):
    (concept.folder / name).write_bytes(change((concept.folder / name).read_bytes()))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_works_in_commands_options_python_and_files(
    name, client, worker, tomviz, monkeypatch
):
    concept, model = kept(client, name), use_worker(worker, monkeypatch)
    assert json.loads(tomviz("concept", *model, "--json", "--", name)[1])["id"] == concept.id
    assert steered(client, name) == {concept.id: 1}
    assert steered(client, f"{name}=-2") == {concept.id: -2}
    assert concept_from(client, name, None, None, None, ()).id == concept.id
    for suffix in SUFFIXES:
        content = export_concept(concept, suffix)
        collection.delete(concept)
        assert (
            import_concept(f"{concept.id}{suffix}", content, client).manifest.name
            == concept.manifest.name
        )
    assert tomviz("concept", *model, "--delete", "--", name)[0] == 0
    assert not collection.is_known(name)


def test_an_option_that_could_mean_two_concepts_is_refused(client):
    short, long = kept(client, "x"), kept(client, "x=2")
    with pytest.raises(TomvizError, match="Write 'x=2=1'"):
        steered(client, "x=2")
    assert steered(client, "x=2=1", f"{short.id}=2") == {long.id: 1, short.id: 2}


def test_names_that_differ_only_in_case_are_told_apart(client):
    ids = [kept(client, name).id for name in ("us", "US")]
    assert [found(client, name).id for name in ("us", "US")] == ids


def test_making_a_renamed_concept_again_keeps_both_names(client):
    renamed, again = collection.renamed(fit(client), "azure"), fit(client)
    assert found(client, "azure").id == renamed.id != again.id == found(client, "blue").id
    assert fit(client).id == again.id


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_concept_is_called_so_and_its_zip_replaces_it(client, damage):
    content = export_concept(concept := fit(client), ".zip")
    spoil(concept, *DAMAGE[damage])
    for name in ("blue", concept.id):
        with pytest.raises(TomvizError, match=f"^The result {concept.id} is damaged"):
            found(client, name)
    import_concept("blue.zip", content, client)
    assert export_concept(found(client, "blue"), ".zip") == content


def test_an_older_namesake_never_stands_in_for_a_damaged_concept(client):
    kept(client, "blue")
    spoil(concept := fit(client))
    with pytest.raises(DamagedError):
        found(client, "blue")
    assert fit(client).id == found(client, "blue").id == concept.id
