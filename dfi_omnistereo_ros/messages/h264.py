"""Noticing that a packet of H.264 was lost. FFmpeg hides that, and paints the next frames over an older picture."""

import re
from contextlib import suppress

_SLICE = 1
_KEY_SLICE = 5
_SEQUENCE_PARAMETERS = 7
_PROFILES_WITH_CHROMA_FORMAT = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
_HEADER_BYTES = 600  # enough for eight scaling lists


class _Bits:
    """Raises ValueError past the end."""

    def __init__(self, data: bytes):
        self._bits = "".join(f"{byte:08b}" for byte in data.replace(b"\0\0\3", b"\0\0"))
        self._position = 0

    def fixed(self, count: int) -> int:
        self._position += count
        return int(self._bits[self._position - count : self._position], 2)

    def golomb(self) -> int:
        zeros = self._bits.index("1", self._position) - self._position
        return self.fixed(2 * zeros + 1) - 1

    def skip_scaling_list(self, size: int) -> None:
        scale = 8
        for _ in range(size):
            code = self.golomb()
            scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
            if scale == 0:
                return


def _frame_number_bits(bits: _Bits) -> int:
    """From a sequence parameter set (ITU-T H.264, 7.3.2.1.1)."""
    profile = bits.fixed(8)
    bits.fixed(16)  # constraints and level
    bits.golomb()  # the set's number
    if profile in _PROFILES_WITH_CHROMA_FORMAT:
        has_full_chroma = bits.golomb() == 3
        if has_full_chroma:
            bits.fixed(1)  # separate colour planes, which FFmpeg does not decode
        bits.golomb()  # bit depth of the brightness
        bits.golomb()  # and of the chroma
        bits.fixed(1)  # lossless
        if bits.fixed(1):
            for index in range(12 if has_full_chroma else 8):
                if bits.fixed(1):
                    bits.skip_scaling_list(16 if index < 6 else 64)
    return min(bits.golomb() + 4, 16)


class FrameNumbers:
    """A frame's number is at most one more than that of the last frame which others refer to."""

    def __init__(self) -> None:
        self._bits = 0  # in a frame number; 0 until the stream says
        self._last = 0

    def follows(self, packet: bytes) -> bool:
        """False if a frame is missing before this packet."""
        with suppress(ValueError):  # damage is for the decoder to find
            for start in re.finditer(b"\0\0\1(.)", packet, re.DOTALL):
                header = start[1][0]
                kind = header & 0x1F
                if kind == _SEQUENCE_PARAMETERS:
                    self._bits = _frame_number_bits(_Bits(packet[start.end() : start.end() + _HEADER_BYTES]))
                elif kind in (_SLICE, _KEY_SLICE) and self._bits:
                    return self._step(_Bits(packet[start.end() : start.end() + 16]), header) <= 1 or kind == _KEY_SLICE
        return True

    def _step(self, bits: _Bits, header: int) -> int:
        for _ in range(3):  # the first block, the slice's type and its parameter set
            bits.golomb()
        number = bits.fixed(self._bits)
        step = (number - self._last) % (1 << self._bits)
        is_referred_to = header & 0x60
        self._last = number if is_referred_to else number - 1
        return step
