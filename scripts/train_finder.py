"""Train the finger finder on drawn scenes, and write it as veinaudit/preprocess/finder.onnx.

Needs the extra `train`. It sees no real image.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from joblib import Parallel, delayed
from torch import nn
from torch.nn import functional

from veinaudit.preprocess.thumbnails import SIDE, VERDICTS, channels, thumbnail
from veinaudit.synthetic.scenes import draw_scene

WEIGHTS = Path(__file__).resolve().parent.parent / "veinaudit" / "preprocess" / "finder.onnx"
WIDTHS = (8, 16, 32, 48, 64)  # channels, from the thumbnail's size down
BATCH = 32
STANDING = 0.14  # the shares of examples that are transposed, and that are inverted
INVERTED = 0.3
VERDICT_WEIGHT = 0.1
SCENES_A_TASK = 500


def layer(inputs, outputs, stride=1):
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Finder(nn.Module):
    """A U-Net for the mask. A summary of the whole frame joins it at the bottom, and gives the verdicts."""

    def __init__(self):
        super().__init__()
        steps = list(pairwise(WIDTHS))
        deepest = WIDTHS[-1]
        self.first = layer(3, WIDTHS[0])
        self.down = nn.ModuleList(
            nn.Sequential(layer(fine, coarse, 2), layer(coarse, coarse)) for fine, coarse in steps
        )
        self.summary = nn.Sequential(nn.Linear(2 * deepest + WIDTHS[2] + 1, deepest), nn.ReLU())
        self.context = nn.Linear(deepest, deepest)
        self.verdicts = nn.Linear(deepest, len(VERDICTS))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(layer(fine, fine) for fine, _ in steps)
        self.mask = nn.Conv2d(WIDTHS[0], 1, 1)

    def forward(self, thumbnails, log_aspects):
        levels = [self.first(thumbnails)]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = levels.pop()
        pooled = [x.mean((2, 3)), x.amax((2, 3)), levels[2].mean((2, 3)), 3 * log_aspects[:, None]]
        summary = self.summary(torch.cat(pooled, 1))
        x = x + self.context(summary)[:, :, None, None]
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            x = up(levels.pop() + functional.interpolate(narrow(x), scale_factor=2.0))
        return self.mask(x)[:, 0], self.verdicts(summary)


def draw(seed, task):
    """Thumbnails of images and masks, in half precision so that many fit in memory."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng([seed, task])
    scenes = [draw_scene(rng) for _ in range(SCENES_A_TASK)]
    return [
        (*np.float16([thumbnail(s.image), thumbnail(s.mask)]), s.aspect, s.has_finger, s.is_crop)
        for s in scenes
    ]


def example(scene, rng):
    """A scene in any pose: its input, its targets, and which of those are defined."""
    image, mask, aspect, has_finger, is_crop = scene
    flips = np.s_[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    image, mask = np.float32(image[flips]), np.float32(mask[flips])
    standing, inverted = rng.random() < STANDING, rng.random() < INVERTED
    if standing:
        image, aspect = image.T, 1 / aspect
    if inverted:
        image = 1 - image
    lying = has_finger and not standing
    verdicts = {"finger": has_finger, "standing": standing, "crop": is_crop, "inverted": inverted}
    defined = {"finger": True, "standing": has_finger, "crop": lying, "inverted": has_finger}
    targets = [[each[name] for name in VERDICTS] for each in (verdicts, defined)]
    return channels(image), np.log(aspect), mask, not standing, *targets


def losses(finder, examples):
    inputs, log_aspects, masks, has_mask, verdicts, defined = (
        torch.from_numpy(np.array(column, np.float32)) for column in zip(*examples, strict=True)
    )
    found_masks, found_verdicts = finder(inputs.contiguous(memory_format=torch.channels_last), log_aspects)
    mask_loss = functional.binary_cross_entropy_with_logits(found_masks, masks, has_mask[:, None, None])
    verdict_loss = functional.binary_cross_entropy_with_logits(
        found_verdicts, verdicts, defined, reduction="none"
    )
    return torch.cat([mask_loss[None], verdict_loss.mean(0)])


def train(scenes, steps, seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    finder = Finder().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(finder.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
    recent = []
    for step in range(1, steps + 1):
        parts = losses(finder, [example(scenes[i], rng) for i in rng.integers(len(scenes), size=BATCH)])
        optimiser.zero_grad()
        (parts[0] + VERDICT_WEIGHT * parts[1:].sum()).backward()
        nn.utils.clip_grad_norm_(finder.parameters(), 1)
        optimiser.step()
        schedule.step()
        recent.append(parts.detach().numpy())
        if step % 500 == 0:
            print(
                step,
                dict(
                    zip(("mask", *VERDICTS), np.mean(recent[-500:], 0, float).round(4).tolist(), strict=True)
                ),
                flush=True,
            )
    return finder.eval().to(memory_format=torch.contiguous_format)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=50_000)
    parser.add_argument("--steps", type=int, default=9_500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    start = time.perf_counter()
    tasks = (delayed(draw)(options.seed, task) for task in range(options.scenes // SCENES_A_TASK))
    scenes = [scene for drawn in Parallel(-1)(tasks) for scene in drawn]
    print(f"Drew {len(scenes):,} scenes in {time.perf_counter() - start:.0f} s", flush=True)
    torch.set_num_threads(1)  # a second gains little, and the weights would depend on their number
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    finder = train(scenes, options.steps, options.seed)
    torch.onnx.export(
        finder,
        (torch.zeros(1, 3, SIDE, SIDE), torch.zeros(1)),
        options.out,
        input_names=["thumbnails", "log_aspects"],
        output_names=["masks", "verdicts"],
        dynamo=False,  # the other exporter records source paths in the file
    )
    print(
        f"Wrote {options.out.stat().st_size:,} bytes after {(time.perf_counter() - start) / 60:.1f} minutes"
    )


if __name__ == "__main__":
    main()
