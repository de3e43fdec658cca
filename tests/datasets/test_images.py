import io

import cv2
import numpy as np
import pytest
from PIL import Image

from veinaudit.datasets.images import check_pixel_limit, read_image
from veinaudit.errors import AcquisitionError, InputError

GREY = np.random.default_rng(0).integers(0, 200, (37, 53), np.uint8)
WIDE = GREY.astype(np.uint16)
EXPECTED = GREY / np.float32(255)


def opencv(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def pillow(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def reversed_palette():
    image = Image.fromarray(255 - GREY).convert("P")
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    return image


EXACT = {
    **{f"8-bit {suffix}": opencv(GREY, suffix) for suffix in (".png", ".bmp", ".tif", ".pgm")},
    **{
        f"x{step} {suffix}": opencv(WIDE * step, suffix)
        for step in (257, 256, 16, 4, 1)
        for suffix in (".png", ".tif", ".pgm")
    },
    **{
        f"{mode} {kind}": pillow(Image.fromarray(GREY).convert(mode), kind)
        for mode in ("RGB", "RGBA", "LA", "F", "I")
        for kind in ("PNG", "TIFF")
        if kind == "TIFF" or mode not in "FI"
    },
    **{f"palette {kind}": pillow(reversed_palette(), kind) for kind in ("PNG", "BMP", "TIFF")},
    "12-bit colour": opencv(np.dstack([WIDE * 16] * 3), ".png"),
    "12-bit full range": opencv(np.rint(GREY * (4095 / 255)).astype(np.uint16), ".png"),
    "big-endian": pillow(Image.fromarray((WIDE * 256).astype(">u2")), "TIFF"),
    "float32": opencv(EXPECTED, ".tif"),
    "float64": opencv(GREY / 255, ".tif"),
    "pgm to 4095": b"P5 53 37 4095\n" + (WIDE * 16).astype(">u2").tobytes(),
}


@pytest.mark.parametrize("form", EXACT)
def test_exact_copies_read_bit_for_bit(form):
    np.testing.assert_array_equal(read_image(EXACT[form]), EXPECTED, strict=True)


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_real_depth_is_kept(white):
    pixels = np.random.default_rng(1).integers(0, white, (20, 30), np.uint16)
    np.testing.assert_allclose(read_image(opencv(pixels, ".png")), pixels / white, rtol=1e-6)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_exif_rotation(kind):
    blocks = np.kron(GREY[:3, :5], np.ones((8, 8), np.uint8))  # JPEG keeps flat blocks
    exif = Image.Exif()
    exif[0x0112] = 6
    data = pillow(Image.fromarray(np.rot90(blocks)), kind, exif=exif, quality=100) if kind == "JPEG" else None
    data = data or pillow(Image.fromarray(np.rot90(blocks)), kind, exif=exif)
    np.testing.assert_array_equal(read_image(data), blocks / np.float32(255))


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.95])
@pytest.mark.parametrize("kind", ["PNG", "BMP", "JPEG", "TIFF", "PPM"])
def test_truncated_files_fail_quietly(kind, kept, capfd):
    data = pillow(Image.fromarray(GREY), kind)
    with pytest.raises(AcquisitionError, match="truncated"):
        read_image(data[: int(len(data) * kept)])
    assert capfd.readouterr().err == ""


def test_pixels_that_are_not_numbers():
    with pytest.raises(AcquisitionError, match="not finite"):
        read_image(opencv(np.where(GREY > 9, EXPECTED, np.nan), ".tif"))


@pytest.mark.parametrize("side", [8000, 30000])
def test_pixel_limit_needs_only_the_header(tmp_path, side):
    header = f"P5 {side} {side} 255\n".encode()
    for name, data in {"big.pgm": header, "junk.png": b"junk", "fine.png": opencv(GREY, ".png")}.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=r"1 problem:\n.*big\.pgm"):
        check_pixel_limit(tmp_path.iterdir())
    with pytest.raises(AcquisitionError, match="pixels"):
        read_image(header)
