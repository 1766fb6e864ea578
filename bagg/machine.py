"""Settings of this machine. They come from the environment, and DVC does not track them."""

import os
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from bagg.errors import InputError


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Machine(BaseModel, frozen=True):
    """Each field is read from `BAGG_` and its name in capitals."""

    cache: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: platformdirs.user_cache_path("bagg"),
        description="Where variants, converted models and finished fits are kept. By default, your cache folder.",
    )
    device: str = Field(
        default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$", description="`auto`, `cpu`, `cuda` or `cuda:N`."
    )
    precision: Literal["auto", "fp32", "bf16"] = Field(
        default="auto", description="`auto` is `bf16` where the processor has it in hardware, and `fp32` elsewhere."
    )
    workers: int = Field(
        default_factory=_cores, ge=1, description="Fits or translations that run at once. By default, one a core."
    )
    scheduler: str | None = Field(
        default=None, description="The address of a Dask scheduler, whose workers then make the grid's fits."
    )
    google_concurrency: int = Field(default=4, ge=1, description="Requests to Google in flight at once.")
    google_rate: float = Field(default=4, gt=0, description="Requests to Google started each second.")
    google_timeout: float = Field(default=20, gt=0, description="Seconds after which a request is abandoned.")
    google_backoff: float = Field(default=1, ge=0, description="Seconds before the first retry; it then doubles.")
    google_url: str | None = Field(default=None, description="A proxy or test server to use in Google's place.")


def machine() -> Machine:
    given = {name: value for name in Machine.model_fields if (value := os.environ.get(f"BAGG_{name.upper()}"))}
    try:
        return Machine.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        variable = f"BAGG_{str(problem['loc'][0]).upper()}"
        raise InputError(f"{variable} is {problem['input']!r}. {problem['msg']}.", "Correct it or unset it.") from None
