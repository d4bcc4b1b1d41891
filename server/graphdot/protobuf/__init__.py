"""A toolkit for the dialects that are protobuf: a tolerant text parser, pages, and the wire format."""
