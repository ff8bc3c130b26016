"""What a client sends, what it gets back, and the OpenAPI document that says so."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from ml4_assets.model import Model
from ml4_assets.recipe import Kind

MOST_ROWS = 10_000
MOST_BYTES = 10_000_000


class Request(BaseModel):
    """Rows to score. Each has every input column, with null for what is unknown."""

    model_config = ConfigDict(extra="forbid")

    rows: list[dict[str, Any]]
    reasons: int = Field(0, ge=0, description="Add each row's strongest reasons, this many.")
    uncertainty: bool = Field(False, description="Add an interval, or the plausible classes.")


def openapi(
    model: Model, model_id: str, example: Mapping[str, NDArray[Any]], secured: bool
) -> dict[str, Any]:
    """Describe the server. ``example`` holds some scores, for their fields."""
    request = Request.model_json_schema()
    request["properties"]["rows"] = _array("Row") | {"maxItems": MOST_ROWS}
    fields: dict[str, Any] = {
        name: {"type": "boolean" if column.dtype == bool else "number"}
        for name, column in example.items()
    }
    if model.recipe.classes:
        fields["prediction"] = {"enum": list(model.recipe.classes)}
    reasons = {r"^reason_\d+(_value)?$": ["string", "null"], "_contribution$": "number"}
    patterns = {pattern: {"type": kind} for pattern, kind in reasons.items()}
    texts = {"type": "array", "items": {"type": "string"}}
    reply = {"model_id": {"type": "string"}, "rows": _array("Score"), "warnings": texts}
    answers = {
        "200": _body("Reply", "A score for each row, in their order."),
        "413": _body("Error", f"More than {MOST_ROWS:,} rows, or {MOST_BYTES:,} bytes."),
        "422": _body("Error", "The request or a row is wrong. No row was scored."),
    }
    predict = {"requestBody": _body("Request", "") | {"required": True}, "responses": answers}
    token = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Predicts {model.config.target}", "version": model_id},
        "security": [{"token": []}] * secured,
        "paths": {
            "/predict": {"post": {"operationId": "predict", **predict}},
            "/health": {"get": _plain("The model that is served.") | {"security": []}},
            "/metrics": {"get": _plain("Requests, latency and drift, for Prometheus.")},
        },
        "components": {
            "securitySchemes": token if secured else {},
            "schemas": {
                "Request": request,
                "Row": _object(_inputs(model), model.input_names),
                "Reply": _object(reply, ["model_id", "rows"]),
                "Score": _object(fields, ["prediction"]) | {"patternProperties": patterns},
                "Error": _object({"error": {"type": "string"}}, ["error"]),
            },
        },
    }


def _inputs(model: Model) -> dict[str, Any]:
    cfg, fields = model.config, dict[str, Any]()
    if name := cfg.data.id_column:
        fields[name] = {"type": ["string", "integer", "null"], "description": "Names the row."}
    for output in model.recipe.steps[0].outputs:
        field: dict[str, Any] = {"type": ["string", "number", "boolean", "null"]}
        if output.kind is Kind.NUMBER:
            field = {"type": ["number", "null"]}
        elif output.kind is Kind.TIME:
            also = cfg.data.date_formats.get(output.name)
            field["description"] = "A time in ISO 8601" + (f", or as {also}." if also else ".")
        fields[output.name] = field
    return fields


def _object(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": required}


def _array(schema: str) -> dict[str, Any]:
    return {"type": "array", "items": {"$ref": f"#/components/schemas/{schema}"}}


def _body(schema: str, description: str) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}
    return {"description": description, "content": content}


def _plain(description: str) -> dict[str, Any]:
    return {"responses": {"200": {"description": description}}}
