"""Objects under one prefix of an S3 bucket. Only a process that uses one imports this, and botocore."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

import botocore.session
from botocore import exceptions
from botocore.config import Config

from mole.errors import BadInput, Outage, first_line
from mole.settings import BucketUrl

T = TypeVar("T")

_AT_ONCE = 16
_CONFIG = Config(
    # The defaults would wait for minutes.
    connect_timeout=3,
    read_timeout=4,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=_AT_ONCE,
    # Many servers other than Amazon's refuse the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_CHECK_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_REFUSALS = {
    "NoSuchBucket": "there is no such bucket. Create it, or check MOLE_ARCHIVE_URL",
    "InvalidAccessKeyId": f"it does not know the access key. {_CHECK_KEYS}",
    "SignatureDoesNotMatch": f"it refuses the secret key. {_CHECK_KEYS}",
    "AccessDenied": f"access is denied. {_CHECK_KEYS}, and that they may list, get, put and delete",
    "AuthorizationHeaderMalformed": f"it refuses the region or the key. {_CHECK_KEYS}, and AWS_REGION",
}
_FAILURES = (
    (
        exceptions.NoCredentialsError,
        "there are no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    ),
    (exceptions.SSLError, "TLS failed. For your own certificate authority, set AWS_CA_BUNDLE"),
    ((exceptions.ConnectTimeoutError, exceptions.ReadTimeoutError), "it does not answer"),
    (exceptions.ConnectionError, "it cannot be reached"),
    (exceptions.CredentialRetrievalError, "the credentials could not be fetched"),
    (exceptions.HTTPClientError, "the request was broken off"),  # its own words may quote a header
)


class S3:
    def __init__(self, url: BucketUrl) -> None:
        self._bucket, self._prefix = url.bucket, f"{url.prefix}/".lstrip("/")
        self.name = f"the bucket {url}"
        with self._explaining_errors():
            try:
                # By itself, botocore reads only AWS_DEFAULT_REGION.
                region = os.environ.get("AWS_REGION") or None
                self._client = botocore.session.get_session().create_client("s3", region, config=_CONFIG)
            except exceptions.InvalidRegionError:
                raise BadInput("AWS_REGION must be the name of a region, such as eu-west-1.") from None
            except ValueError:
                raise BadInput("AWS_ENDPOINT_URL must be a URL such as https://s3.example.com.") from None
        self.name += f" at {self._client.meta.endpoint_url.partition('://')[2].rpartition('@')[2]}"

    def close(self) -> None:
        self._client.close()

    def get(self, name: str) -> bytes | None:
        with self._explaining_errors(), suppress(self._client.exceptions.NoSuchKey):
            return bytes(self._client.get_object(**self._place(name))["Body"].read())
        return None

    def put_all(self, objects: Sequence[tuple[str, bytes]]) -> None:
        self._in_parallel(lambda each: self._client.put_object(**self._place(each[0]), Body=each[1]), objects)

    def put_if_absent(self, name: str, content: bytes) -> None:
        with self._explaining_errors():
            try:
                self._client.put_object(**self._place(name), Body=content, IfNoneMatch="*")
            except exceptions.ClientError as error:
                if _status(error) == 501:  # this server has no conditional writes
                    self.put_all([(name, content)])
                elif _status(error) not in (409, 412):
                    raise

    def delete_all(self, names: Sequence[str]) -> None:
        # One by one, since the request for many needs a checksum on which servers disagree.
        def delete(name: str) -> None:
            with suppress(self._client.exceptions.NoSuchKey):
                self._client.delete_object(**self._place(name))

        self._in_parallel(delete, names)

    def names_after(self, start: str, after: str) -> tuple[list[str], bool]:
        """Some of those that begin with `start`, in order, and whether there are more."""
        with self._explaining_errors():
            position = {"StartAfter": self._prefix + after} if after else {}
            page = self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix + start, **position)
        names = [each["Key"].removeprefix(self._prefix) for each in page.get("Contents", ())]
        return names, bool(names and page.get("IsTruncated"))

    def _place(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    def _in_parallel(self, request: Callable[[T], object], items: Sequence[T]) -> None:
        """It stops at the first error. An executor's threads would hold up the exit during an outage."""
        waiting, errors = deque(items), list[Exception]()

        def work() -> None:
            while not errors:
                try:
                    item = waiting.popleft()
                except IndexError:
                    return
                try:
                    request(item)
                except Exception as error:
                    errors.append(error)

        threads = [threading.Thread(target=work, daemon=True) for _ in items[:_AT_ONCE]]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        with self._explaining_errors():
            if errors:
                raise errors[0]

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            # Not the server's message, which may quote the request.
            code = str(error.response.get("Error", {}).get("Code") or "")
            answer = f"it answers HTTP {_status(error)} {'' if code.isdigit() else code[:60]}".strip()
            may_be_full = error.operation_name == "PutObject" and _status(error) >= 500
            cause = _REFUSALS.get(code) or answer + (" to an upload. It may be full" if may_be_full else "")
            raise Outage(f"cannot use {self.name}: {cause}") from None
        except exceptions.BotoCoreError as error:
            cause = next((text for kind, text in _FAILURES if isinstance(error, kind)), first_line(error))
            raise Outage(f"cannot use {self.name}: {cause}") from None


def _status(error: exceptions.ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
