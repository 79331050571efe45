import pytest

from pipeline.config import Config, ConfigError
from pipeline.sources.gather import gather_sources
from pipeline.sources.source import SourceError, folder_name, parse_source


@pytest.mark.parametrize(
    ("text", "name", "shown"),
    [
        ("https://git.example/acme/net.git/", "acme/net", None),
        ("https://git.example/acme/group/net", "acme/group/net", None),
        ("git@git.example:acme/net.git", "acme/net", None),
        ("ssh://git@git.example:2222/acme/net.git", "acme/net", None),
        ("file:///srv/git/acme/net.git", "acme/net", None),
        ("https://me:s3@cret@git.example/acme/net", "acme/net", "https://git.example/acme/net"),
        ("https://s3cret@git.example:8443/net", "net", "https://git.example:8443/net"),
        ("ssh://git:s3cret@git.example/net", "net", "ssh://git@git.example/net"),
        ("/srv/git/acme+net.git", "acme+net", None),
        ("/srv/net/.git", "net", None),
        ("/srv/net/modules/..", "net", "/srv/net"),
    ],
)
def test_names(text, name, shown):
    source = parse_source(text)
    assert (source.name, source.shown) == (name, shown or text)
    assert "s3" not in repr(source)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "--upload-pack=s3cret",
        "ext::echo s3cret",
        "fd::3",
        "ssh://-oOption/net",
        "gopher://git.example/net",
        "https://me:s3cret/x@git.example/net",
        "https://me:123/s3cret@git.example/net",
        "https://git.example/net?token=s3cret",
        "me:s3cret@git.example/net",
        "https://me:s3cret@git.example",
    ],
)
def test_refused(text):
    with pytest.raises(SourceError) as raised:
        parse_source(text)
    assert "s3cret" not in str(raised.value)


def test_any_name_gives_one_plain_folder():
    names = ["../../x", "/etc", ".", "..", "a/b", "a_b", "A/B", "-rf", "é" * 300]
    folders = {folder_name(name).lower() for name in names}
    assert len(folders) == len(names)
    assert all(folder[0].isalnum() and "/" not in folder and len(folder) < 80 for folder in folders)


@pytest.mark.parametrize(
    "sources",
    [["/a/net", "/b/net.git"], ["/a/net", {"location": "/b/core", "former_names": ["net"]}]],
)
def test_two_sources_with_one_name(sources, tmp_path):
    with pytest.raises(ConfigError, match="two sources are named net: /a/net and /b/"):
        gather_sources(Config(sources=sources), [], tmp_path)


def test_arguments_replace_the_configured_sources_but_keep_their_names(tmp_path):
    named = {"location": "https://git.example/a/b", "name": "core", "former_names": ["net"]}
    config = Config(sources=[named, "/srv/other"])
    [source] = gather_sources(config, ["git@git.example:a/b.git"], tmp_path)
    assert (source.name, source.former_names) == ("core", ("net",))
    assert source.shown == "git@git.example:a/b.git"
