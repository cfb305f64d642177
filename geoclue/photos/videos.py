"""Takes a few distinct frames from a video."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from geoclue.errors import PhotoError
from geoclue.photos import colour, formats, sidecars
from geoclue.photos.files import damaged
from geoclue.photos.metadata import Metadata, from_tags, from_xmp, merged

MOST_FRAMES = 8
_SEEK_BEYOND_SECONDS = 2
_ENOUGH_DECODED = 90  # For one moment, once a frame from its part of the video is reached.
_MOST_DECODED = 30_000  # A recording may have only one key frame, at its start.
_LEAST_CHANGE = 8  # In grey levels, between two thumbnails.


class Video:
    turned_by_sidecar, names_a_place = None, False

    def __init__(self, file: BinaryIO, form: str, path: Path | None = None) -> None:
        self.file, self.path, self._frames = file, path, list[Any]()
        self._av = formats.require_extra("av", "av", "a video")
        with self._translated():
            self._container = self._av.open(file, "r", form)
        if not self._container.streams.video:
            raise PhotoError("the file has no pictures, only sound or data")
        self._stream = self._container.streams.best("video")
        self._codec = self._stream.codec_context
        if self._codec is None:
            raise PhotoError("the video's codec cannot be decoded")
        self.size: tuple[int, int] = (self._codec.width, self._codec.height)
        formats.require_size(*self.size)
        self.reduction = 1.0

    def release(self) -> None:
        self._frames = []

    def metadata(self) -> Metadata:
        packets = list(sidecars.packets_of(self.path)) if self.path else []
        found = [*map(from_xmp, packets), from_tags(self._container.metadata)]
        return merged([*found, sidecars.from_takeout(self.path)] if self.path else found, packets)

    def frames(self, least_side: int) -> list[Image.Image]:
        """Evenly spread, without the repeated and, if there are others, the blank."""
        self.reduction = max(1, min(self.size) // least_side)
        with self._translated():
            self._frames = self._frames or list(self._spread())
            pictures = [self._picture(frame) for frame in self._frames]
        if not pictures:
            raise damaged("no frame can be decoded")
        kept: list[tuple[Image.Image, Any]] = []
        for picture in pictures:
            small = np.asarray(picture.convert("L").resize((16, 16), Image.Resampling.BOX), float)
            changes = [np.abs(small - other).mean() for _, other in kept]
            if min([small.std(), *changes]) >= _LEAST_CHANGE:
                kept.append((picture, small))
        return [picture for picture, _ in kept] or [pictures[len(pictures) // 2]]

    def _spread(self) -> Iterator[Any]:
        stream, container = self._stream, self._container
        self._codec.thread_type = "SLICE"
        start = float((stream.start_time or 0) * stream.time_base)
        own = stream.duration and float(stream.duration * stream.time_base)
        length = own or (container.duration or 0) / 1e6 or self._measured_end() - start
        step, decoded, now, count = length / MOST_FRAMES, container.decode(stream), start, 0
        may_seek = True
        for number in range(MOST_FRAMES):
            wanted, frame, before = start + step * (number + 0.5), None, now
            if seeks := may_seek and wanted - now > _SEEK_BEYOND_SECONDS:
                container.seek(int(wanted / stream.time_base), stream=stream)
                decoded = container.decode(stream)
            for taken, frame in enumerate(decoded):
                now, count = frame.time or 0, count + 1
                if frame.key_frame:  # Seeking led back: going on is quicker until the next of them.
                    may_seek = not seeks or now > before
                if count > _MOST_DECODED:
                    raise PhotoError(
                        f"its key frames are so far apart that over {_MOST_DECODED:,} frames would "
                        "have to be decoded; cut it or convert it"
                    )
                if now >= wanted or (taken >= _ENOUGH_DECODED and now >= wanted - step / 2):
                    break
            if frame is not None:
                yield frame
            elif own and wanted - now > _SEEK_BEYOND_SECONDS:
                raise damaged("the frames end before the video does")

    def _measured_end(self) -> float:
        """A recording that was streamed to its file states no length. Its packets have times."""
        stream = self._stream
        last = max((packet.pts or 0 for packet in self._container.demux(stream)), default=0)
        self._container.seek(stream.start_time or 0, stream=stream)
        return float(last * stream.time_base)

    def _picture(self, frame: Any) -> Image.Image:
        stretch = float(self._stream.sample_aspect_ratio or 1)
        image = frame.to_image(
            width=round(frame.width * stretch / self.reduction),
            height=round(frame.height / self.reduction),
            interpolation="AREA",
        )
        image = colour.to_srgb(image, None, self._codec.color_trc)
        return image.rotate(frame.rotation, expand=True)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except self._av.FFmpegError as error:
            raise damaged(str(error.strerror).lower()) from error
