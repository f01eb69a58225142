"""A bucket of a test's own, and settings that lead to no other server."""

import os
from contextlib import closing, contextmanager

from tests.support.namespaces import unique_name
from tests.support.servers import SeaweedFs


class ScratchBucket:
    def __init__(self, client, name, environment):
        self.client, self.name, self.environment = client, name, environment

    def objects(self):
        """The keys of the responses."""
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix="a/b/responses/"
        )
        return {each["Key"] for page in pages for each in page.get("Contents", ())}

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)


@contextmanager
def scratch_bucket(server_url, monkeypatch):
    import botocore.session

    aws = {
        "AWS_ENDPOINT_URL": server_url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_ACCESS_KEY_ID": SeaweedFs.access_key,
        "AWS_SECRET_ACCESS_KEY": SeaweedFs.secret_key,
        "no_proxy": "127.0.0.1",
    }
    for variable in [each for each in os.environ if each.startswith("AWS_")]:
        monkeypatch.delenv(variable)
    for variable, value in aws.items():
        monkeypatch.setenv(variable, value)
    name = unique_name().replace("_", "-")
    with closing(botocore.session.get_session().create_client("s3")) as client:
        client.create_bucket(Bucket=name)
        for _ in range(2):  # a server that has just started takes one upload, and then none for up to 20 s
            client.put_object(Bucket=name, Key="ready", Body=b"yes")
        yield ScratchBucket(client, name, aws | {"MOLE_ARCHIVE_URL": f"s3://{name}/a/b"})
        client.delete_bucket(Bucket=name)  # SeaweedFS takes its objects with it
