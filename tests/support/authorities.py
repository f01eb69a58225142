"""Certificate authorities of a test's own, and servers that show their certificates."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.origin import Origin


class Issued:
    """A certificate and its key. With no issuer it signs itself."""

    def __init__(
        self, name, issuer=None, *, issuer_at=None, address=None, issuer_name=None, own_key_id=False
    ):
        """With `address` it is a server's. `issuer_at` is the URL of its issuer's certificate."""
        self.name, self.key, now = name, ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        issuer = issuer or self
        names = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (issuer_name or issuer.name, name))
        days = now - timedelta(1), now + timedelta(1)
        builder = x509.CertificateBuilder(*names, self.key.public_key(), x509.random_serial_number(), *days)
        extensions = [
            x509.SubjectKeyIdentifier.from_public_key(self.key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(
                (self if own_key_id else issuer).key.public_key()
            ),
            x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
            if address
            else x509.KeyUsage(*[False] * 5, True, True, False, False),  # to sign certificates and lists
        ]
        if issuer_at:
            access = x509.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(issuer_at)
            extensions.append(x509.AuthorityInformationAccess([x509.AccessDescription(*access)]))
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        builder = builder.add_extension(x509.BasicConstraints(not address, None), critical=True)
        self.certificate = builder.sign(issuer.key, hashes.SHA256())
        self.der, self.pem = map(self.certificate.public_bytes, (Encoding.DER, Encoding.PEM))

    def for_a_server(self, address="127.0.0.1", **options):
        return Issued("server", self, address=address, **options)

    def save(self, folder, *, with_key=False):
        key = self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) if with_key else b""
        (path := folder / f"{self.certificate.serial_number:x}.pem").write_bytes(self.pem + key)
        return path

    def server_context(self, folder):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.save(folder, with_key=True))
        return context


class SecureOrigin(Origin):
    def __init__(self, context):
        super().__init__()
        self.context, self.url = context, self.url.replace("http", "https")
        self.pages["/"] = "secure"

    def get_request(self):
        connection, address = super().get_request()
        return self.context.wrap_socket(connection, server_side=True), address
