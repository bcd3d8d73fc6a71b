"""Merging the blocks of a stream."""

import pytest

from lexlem_cli.formats.blocks import Block, merge_blocks

BLOCK_LENGTH = 10_000


def build_blocks(letters, source="a"):
    return [
        Block(letter * BLOCK_LENGTH, source, index + 1, index * BLOCK_LENGTH)
        for index, letter in enumerate(letters)
    ]


def get_letters(block):
    return block.text[::BLOCK_LENGTH]


def test_merged_blocks_grow_with_the_input():
    merged_blocks = merge_blocks(build_blocks("abcdefghij"), 0.5)
    assert [(get_letters(block), block.offset / BLOCK_LENGTH) for block in merged_blocks] == [
        ("a", 0),
        ("b", 1),
        ("cd", 2),
        ("efgh", 4),
        ("ij", 8),
    ]


def test_a_pause_or_another_file_ends_a_merged_block():
    blocks = [*build_blocks("abc"), Block("", "a", 4, 3), *build_blocks("de", "b"), *build_blocks("fg", "b")]
    assert list(map(get_letters, merge_blocks(blocks, 2))) == ["abc", "", "de", "fg"]


def test_a_short_block_is_yielded_before_the_next_read():
    blocks = iter([*build_blocks("ab"), Block("c", "a", 3, 2 * BLOCK_LENGTH), pause := Block("", "a", 4)])
    assert get_letters(next(merge_blocks(blocks, 2))) == "abc"
    assert list(blocks) == [pause]


def test_the_text_before_a_read_error_is_yielded():
    def read_blocks():
        yield from build_blocks("abc")
        raise OSError("unreadable")

    merged_blocks = merge_blocks(read_blocks(), 2)
    assert get_letters(next(merged_blocks)) == "abc"
    with pytest.raises(OSError, match="unreadable"):
        next(merged_blocks)
