import io
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from veinaudit.datasets.images import check_pixel_limit, read_image
from veinaudit.errors import AcquisitionError, InputError

GREY = np.random.default_rng(0).integers(0, 200, (37, 53), np.uint8)
WIDE = GREY.astype(np.uint16)
EXPECTED = GREY / np.float32(255)
DEEP = np.random.default_rng(2).integers(0, 65536, GREY.shape, np.uint16)
TWELVE = DEEP >> 4
COMPRESSIONS = [None, "lzw", "deflate", "packbits", "zstd", "lzma"]
EACH_DEPTH = pytest.mark.parametrize(("pixels", "white"), [(GREY, 255), (DEEP, 65535)], ids=["8", "16"])


def opencv(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def pillow(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def assert_reads(data, pixels, white):
    np.testing.assert_array_equal(read_image(data), pixels.astype(np.float32) / white, strict=True)


def with_value(pixels, where, value):
    changed = pixels.copy()
    changed[where] = value
    return changed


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
    "palette zstd": pillow(reversed_palette(), "TIFF", compression="zstd"),
    "CMYK": pillow(Image.fromarray(GREY).convert("CMYK"), "TIFF"),
    "YCbCr": pillow(Image.fromarray(GREY).convert("YCbCr"), "TIFF"),
    "BigTIFF": tiff(GREY, bigtiff=True),
    "packed 12-bit": tiff(WIDE * 16, bitspersample=12),
    "packed 14-bit": tiff(WIDE * 64, bitspersample=14),
    "float, white is zero": tiff(1 - EXPECTED, photometric="miniswhite"),
    "x257, white is zero": tiff(65535 - WIDE * 257, photometric="miniswhite"),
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


@EACH_DEPTH
@pytest.mark.parametrize("byteorder", "<>")
def test_white_is_zero(pixels, white, byteorder):
    assert_reads(tiff(white - pixels, photometric="miniswhite", byteorder=byteorder), pixels, white)


@pytest.mark.parametrize("black", [4095, 65535])
def test_white_is_zero_with_12_bits_in_16(black):
    assert_reads(tiff(black - TWELVE, photometric="miniswhite"), TWELVE, 4095)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_few_bits(bits):
    white = 2**bits - 1
    pixels = GREY & white
    assert_reads(tiff(pixels, bitspersample=bits, photometric="minisblack"), pixels, white)
    assert_reads(tiff(white - pixels, bitspersample=bits, photometric="miniswhite"), pixels, white)


@pytest.mark.parametrize("photometric", [0, 1])
@pytest.mark.parametrize("compression", ["group3", "group4"])
def test_fax(compression, photometric):
    pixels = GREY > 99
    data = pillow(Image.fromarray(pixels), "TIFF", compression=compression, tiffinfo={262: photometric})
    assert_reads(data, pixels, 1)


@EACH_DEPTH
@pytest.mark.parametrize("alpha", ["assocalpha", "unassalpha", "unspecified"])
@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite", "rgb"])
def test_alpha_is_ignored(pixels, white, alpha, planes, photometric):
    colours = {"minisblack": [pixels], "miniswhite": [white - pixels], "rgb": [pixels] * 3}[photometric]
    samples = np.stack([*colours, pixels[::-1]], axis=0 if planes == "separate" else -1)
    data = tiff(samples, photometric=photometric, planarconfig=planes, extrasamples=[alpha])
    np.testing.assert_allclose(read_image(data), pixels / white, rtol=1e-6)


@EACH_DEPTH
def test_colours_have_their_weights(pixels, white):
    rgba = np.dstack([pixels, pixels[::-1], pixels[:, ::-1], white - pixels])
    expected = rgba @ [0.299, 0.587, 0.114, 0] / white  # ITU-R BT.601
    for data in (tiff(rgba, photometric="rgb"), opencv(rgba[..., [2, 1, 0, 3]], ".png")):
        np.testing.assert_allclose(read_image(data), expected, atol=0.51 / white)


@EACH_DEPTH
def test_colour_palette(pixels, white):
    palette = np.random.default_rng(3).integers(0, 65536, (3, white + 1), np.uint16)
    expected = palette.T[pixels] @ [0.299, 0.587, 0.114] / 65535
    np.testing.assert_allclose(read_image(tiff(pixels, colormap=palette)), expected, rtol=1e-6)


@EACH_DEPTH
@pytest.mark.parametrize("layout", [{"rowsperstrip": 8}, {"tile": (16, 16)}], ids=["strips", "tiles"])
@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_compressions(pixels, white, layout, compression):
    predictor = compression not in (None, "packbits")
    assert_reads(tiff(pixels, compression=compression, predictor=predictor, **layout), pixels, white)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "YCbCr"])
def test_jpeg_in_tiff(mode):
    blocks = np.kron(GREY[:3, :5], np.ones((8, 8), np.uint8))
    image = Image.fromarray(blocks[::-1, ::-1]).convert(mode)
    if mode == "RGBA":
        image.putalpha(99)
    data = pillow(image, "TIFF", compression="jpeg", quality=100, tiffinfo={274: 3})  # upside down
    assert_reads(data, blocks, 255)


@EACH_DEPTH
def test_first_page_is_read(pixels, white):
    pages = np.stack([pixels, white - pixels, pixels[::-1]])
    assert_reads(tiff(pages, photometric="minisblack"), pixels, white)


STUCK = {
    "one": np.s_[16, 9],
    "corner": np.s_[0, 0],
    "scattered": np.s_[3::8, 4::9],
    "cluster": np.s_[5:7, 5:7],
    "column": np.s_[:, 9],
}


@pytest.mark.parametrize("where", STUCK)
@pytest.mark.parametrize(("white", "stuck"), [(1023, 4095), (1023, 65535), (4095, 16383), (4095, 65535)])
def test_stuck_pixels_do_not_decide_the_depth(where, white, stuck):
    pixels = DEEP & white
    data = opencv(with_value(pixels, STUCK[where], stuck), ".png")
    assert_reads(data, with_value(pixels, STUCK[where], white), white)


@pytest.mark.parametrize(
    ("pixels", "stuck"),
    [
        *[(WIDE * step, 65535) for step in (1, 4, 16, 256, 257)],
        (WIDE * 4, 1023),
        (WIDE * 16, 4095),
        (np.dstack([WIDE * 16] * 3), 65535),
        (EXPECTED, 65535),
    ],
)
def test_stuck_pixels_leave_a_copy_exact(pixels, stuck):
    where = STUCK["scattered"]
    assert_reads(tiff(with_value(pixels, where, stuck)), with_value(GREY, where, 255), 255)


def test_stuck_pixel_does_not_stretch_signed_data():
    pixels = TWELVE.astype(np.int16) - 2048
    expected = with_value((pixels - pixels.min()) / np.ptp(pixels), STUCK["one"], 1)
    data = tiff(with_value(pixels, STUCK["one"], 32767))
    np.testing.assert_allclose(read_image(data), expected, rtol=1e-6)


def test_small_bright_area_is_real():
    pixels = with_value(TWELVE, np.s_[5:7, 5:8], 60000)
    assert_reads(opencv(pixels, ".png"), pixels, 65535)


def test_brightest_pixel_of_a_dim_image_is_real():
    pixels = with_value(DEEP & 1023, STUCK["one"], 1100)
    assert_reads(opencv(pixels, ".png"), pixels, 4095)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_orientation(orientation):
    mirrored = [GREY[:, ::-1], GREY[::-1, ::-1], GREY[::-1]]
    turned = [GREY.T, np.rot90(GREY), GREY[::-1, ::-1].T, np.rot90(GREY, -1)]
    stored = [GREY, *mirrored, *turned][orientation - 1]
    assert_reads(tiff(stored, extratags=[(274, "H", 1, orientation)]), GREY, 255)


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


@pytest.mark.parametrize("compression", [*COMPRESSIONS, "jpeg"])
def test_tiff_cut_anywhere_fails_without_a_warning(compression, recwarn):
    data = tiff(GREY, compression=compression, rowsperstrip=16)
    for length in range(0, len(data), 23):
        with pytest.raises(AcquisitionError, match="truncated"):
            read_image(data[:length])
    assert not recwarn


def test_tiff_cut_in_its_tags():
    data = pillow(Image.fromarray(GREY).convert("RGB"), "TIFF", compression="packbits")  # tags come last
    with pytest.raises(AcquisitionError, match="truncated"):
        read_image(data[:-3])


def test_truncated_tiff_prints_no_log():
    # In a process of its own, because pytest's log handlers would hide it.
    script = f"""
import contextlib
from veinaudit.datasets.images import AcquisitionError, read_image
with contextlib.suppress(AcquisitionError):
    read_image({tiff(GREY)[:8]!r})
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


def test_threads_leave_the_callers_warnings_alone(monkeypatch):
    before = list(warnings.filters)
    during = []
    open_image = Image.open

    def watched(file):
        during.append(list(warnings.filters))
        return open_image(file)

    monkeypatch.setattr(Image, "open", watched)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read_image, EXACT.values()))
    assert during
    assert all(filters == before for filters in [*during, warnings.filters])


def test_pixels_that_are_not_numbers():
    with pytest.raises(AcquisitionError, match="not finite"):
        read_image(opencv(np.where(GREY > 9, EXPECTED, np.nan), ".tif"))


def test_pixel_limit_of_a_tiff(tmp_path):
    path = tmp_path / "big.tif"
    path.write_bytes(tiff(GREY / 255))
    with tifffile.TiffFile(path, mode="r+") as file:
        for name in ("ImageWidth", "ImageLength"):
            file.pages.first.tags[name].overwrite(8000)
    with pytest.raises(InputError, match=r"big\.tif"):
        check_pixel_limit([path])
    with pytest.raises(AcquisitionError, match="pixels"):
        read_image(path.read_bytes())


@pytest.mark.parametrize("side", [8000, 30000])
def test_pixel_limit_needs_only_the_header(tmp_path, side):
    header = f"P5 {side} {side} 255\n".encode()
    for name, data in {"big.pgm": header, "junk.png": b"junk", "fine.png": opencv(GREY, ".png")}.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=r"1 problem:\n.*big\.pgm"):
        check_pixel_limit(tmp_path.iterdir())
    with pytest.raises(AcquisitionError, match="pixels"):
        read_image(header)
