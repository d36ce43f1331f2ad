import json

import pytest
import tensorflow as tf
import yaml
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, wrappers_pb2
from tensorflow_serving.apis import prediction_log_pb2
from tensorflow_serving.config import model_server_config_pb2

import keras_senti
from data_builders.errors import InputError


class StubModel:
    labels = ("negative", "positive")

    def export(self, directory):
        (directory / "assets.extra").mkdir(parents=True)


def read_base_paths(repository):
    text = (repository / "models.config").read_text("utf-8")
    config = text_format.Parse(text, model_server_config_pb2.ModelServerConfig())
    return {entry.name: entry.base_path for entry in config.model_config_list.config}


def test_compose_file_references_existing_files_and_binds_loopback(tmp_path):
    keras_senti.export(StubModel(), tmp_path)
    services = yaml.safe_load((tmp_path / "compose.yaml").read_text("utf-8"))["services"]
    assert set(services) == {"cpu", "gpu"}
    for service in services.values():
        assert [port.split(":")[0] for port in service["ports"]] == ["127.0.0.1"] * 2
        flags = dict(flag.split("=") for flag in service["command"])
        assert int(flags["--rest_api_timeout_in_ms"]) >= 4096 * 200  # A full request at 5 posts per second.
        mount_point = service["volumes"][0].split(":")[1]
        paths = [value for flag, value in flags.items() if flag.endswith("_file")]
        for path in [*paths, read_base_paths(tmp_path)["sentiment"]]:
            assert (tmp_path / path.removeprefix(f"{mount_point}/")).exists()


def test_batching_config_parses(tmp_path):
    keras_senti.export(StubModel(), tmp_path)
    # tensorflow-serving-api omits BatchingParameters, so the fields in use are declared here.
    integer_fields = (
        "max_batch_size batch_timeout_micros max_enqueued_batches num_batch_threads max_execution_batch_size"
    )
    fields = dict.fromkeys(integer_fields.split(), "Int64Value") | {
        "enable_large_batch_splitting": "BoolValue"
    }
    file = descriptor_pb2.FileDescriptorProto(
        name="batching.proto", dependency=[wrappers_pb2.DESCRIPTOR.name]
    )
    message = file.message_type.add(name="BatchingParameters")
    for number, (name, wrapper) in enumerate(fields.items(), 1):
        message.field.add(
            name=name, number=number, type="TYPE_MESSAGE", type_name=f".google.protobuf.{wrapper}"
        )
    descriptor_pool.Default().Add(file)
    parameters = message_factory.GetMessageClass(
        descriptor_pool.Default().FindMessageTypeByName(message.name)
    )()
    text_format.Parse((tmp_path / "batching.config").read_text("utf-8"), parameters)
    assert parameters.enable_large_batch_splitting.value
    assert parameters.max_execution_batch_size.value < parameters.max_batch_size.value


def read_warm_up_requests(version_directory):
    records = tf.data.TFRecordDataset(version_directory / "assets.extra" / "tf_serving_warmup_requests")
    logs = map(prediction_log_pb2.PredictionLog.FromString, records.as_numpy_iterator())
    return [log.predict_log.request for log in logs]


@pytest.mark.slow
def test_warm_up_requests_replay(repository, handle_request, exported_model):
    version_directory = repository / "sentiment" / "1"
    labels = json.loads((version_directory / "assets.extra" / "labels.json").read_text("utf-8"))
    assert labels == exported_model.labels
    responses = map(handle_request, read_warm_up_requests(version_directory))
    assert [tf.make_ndarray(response.outputs["label"]).shape for response in responses] == [(1,), (8,)]


@pytest.mark.slow
def test_saved_model_is_copied_under_its_new_name(repository, tmp_path):
    version_directory = keras_senti.export(repository / "sentiment", tmp_path, "other")
    graph = (repository / "sentiment" / "1" / "saved_model.pb").read_bytes()
    assert (version_directory / "saved_model.pb").read_bytes() == graph
    assert {request.model_spec.name for request in read_warm_up_requests(version_directory)} == {"other"}


@pytest.mark.parametrize(
    "config",
    [
        "# my model_config_list {\nmodel_config_list: { # note\n config {name: 'a' base_path: '/a'}}",
        "model_config_list # note {\n{config: [{name: 'a' base_path: '/a'}]} # my",
    ],
)
def test_export_adds_version_and_keeps_user_edits(tmp_path, config):
    (tmp_path / "sentiment" / "9").mkdir(parents=True)
    (tmp_path / "batching.config").write_text("# edited", "utf-8")
    (tmp_path / "models.config").write_text(config, "utf-8")
    assert keras_senti.export(StubModel(), tmp_path) == tmp_path / "sentiment" / "10"
    assert {path.name for path in (tmp_path / "sentiment").iterdir()} == {"9", "10"}
    assert (tmp_path / "batching.config").read_text("utf-8") == "# edited"
    assert read_base_paths(tmp_path) == {"a": "/a", "sentiment": "/repository/sentiment"}
    assert all(comment in (tmp_path / "models.config").read_text("utf-8") for comment in ("# my", "# note"))


def test_failed_export_leaves_no_version(tmp_path):
    class FailingModel(StubModel):
        def export(self, directory):
            super().export(directory)
            raise OSError

    keras_senti.export(StubModel(), tmp_path)
    with pytest.raises(OSError):
        keras_senti.export(FailingModel(), tmp_path)
    assert [path.name for path in (tmp_path / "sentiment").iterdir()] == ["1"]


def test_name_with_path_separator_is_rejected(tmp_path):
    with pytest.raises(InputError, match="letters, digits"):
        keras_senti.export(StubModel(), tmp_path, "../other")
