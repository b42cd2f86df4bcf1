#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""live_rate.c, through PyGObject: feed cudahtj2kenc, halve its rate, print its statistics."""

import os
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

FRAMES = 6
FRAME_SIZE = 160 * 120
DESCRIPTION = (
    "appsrc name=source format=time "
    "caps=video/x-raw,format=GRAY8,width=160,height=120,framerate=25/1 ! "
    "cudahtj2kenc name=encoder bitrate=1000 collect-timings=true ! appsink name=sink sync=false"
)


def noise(number: int) -> Gst.Buffer:
    buffer = Gst.Buffer.new_wrapped(os.urandom(FRAME_SIZE))
    buffer.pts = number * Gst.SECOND // 25
    return buffer


def print_statistics(encoder: Gst.Element) -> None:
    stats = encoder.get_property("stats")
    for index in range(stats.n_fields()):
        name = stats.nth_field_name(index)
        if value := stats.get_value(name):
            print(f"{name}: {value}")


def play(pipeline: Gst.Pipeline) -> None:
    source, encoder, sink = map(pipeline.get_by_name, ("source", "encoder", "sink"))
    for number in range(FRAMES):
        if number == FRAMES // 2:
            encoder.set_property("bitrate", 500)
        source.emit("push-buffer", noise(number))
        sample = sink.emit("try-pull-sample", 30 * Gst.SECOND)
        if sample is None:
            message = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
            sys.exit(message.parse_error()[0].message if message else "no frame came")
        print(f"frame {number}: {sample.get_buffer().get_size()} bytes")
    print_statistics(encoder)


def main() -> None:
    Gst.init(sys.argv)
    pipeline = Gst.parse_launch(DESCRIPTION)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        play(pipeline)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
