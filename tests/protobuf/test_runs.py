"""Records that are taken many at a time, against the same taken one by one."""

import random

import pytest

from graphdot.protobuf.parser import MAX_PAYLOAD_CHARACTERS
from graphdot.protobuf.runs import one_by_one, take_records
from graphdot.reading.document import TextDocument

BODY = '\n  name: "block_N/relu"\n  op: "Relu"\n  input: "block_N/add"\n  attr { key: "T" value { i: N } }\n}'
SLIPS = ["", "1", "0", " ", "\n", "{", "}", '"', ",", ";", "#", "é", "\nnode {", ",\n{", f'"{"7" * 5000}"']


def matches(record, text):
    position = 0
    while match := record.match(text, position, position + MAX_PAYLOAD_CHARACTERS):
        yield match[0]
        position = match.end()


@pytest.mark.parametrize("opening", ["\nnode {", "\r\n  node: {", " node{", ",\n{"])
def test_a_run_has_the_same_records_whatever_is_typed_in_it(opening):
    place = TextDocument.parse("node {" + BODY.replace("N", "1")).pages.root
    (record,) = (place.within("node") if "," in opening else place).records
    whole = "".join(opening + BODY.replace("N", str(number)) for number in range(600))
    assert len(list(take_records(record, place, whole, 0))) < 300
    generator, counts = random.Random(0), set()
    for _ in range(100):
        at = generator.randrange(len(whole))
        text = whole[:at] + generator.choice(SLIPS) + whole[at + generator.choice((0, 1)) :]
        taken = [block.text for block in one_by_one(take_records(record, place, text, 0))]
        assert taken == list(matches(record, text))
        counts.add(len(taken))
    assert len(counts) > 20
