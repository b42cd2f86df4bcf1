# The parser, RTP, and the recipes of docs/broadcast.md.
