from tools.provider_facts import wire


def test_decodes_integers_and_repeated_bytes():
    message = wire.decode(b"\x08\x96\x01\x12\x01a\x12\x02bc")
    assert (message[1], message[2], wire.first(message, 3)) == ([150], [b"a", b"bc"], b"")


def test_encodes_long_values_and_leaves_out_empty_ones():
    assert wire.encode({1: b"", 2: b"x" * 300}) == b"\x12\xac\x02" + b"x" * 300
