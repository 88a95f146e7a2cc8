"""A server with TLS and every login method, and what it takes to have one: an authority, a directory and a signer."""

import datetime
import ipaddress
import json
import socket
import ssl
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from harness import clients
from harness.server import Server, free_port, skep, wait_until

PASSWORDS = {name: f"{name}-wörd" for name in ("alice", "bob", "root", "reader", "portal")} | {"jay": "jay-word"}
DIRECTORY_USER, DIRECTORY_PASSWORD = "dora", "dora-word"
ISSUER, AUDIENCE = "https://issuer.invalid", "skep"
STORE_PASSWORD = "changeit"


class Authority:
    """A certificate authority whose files are in `folder`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.key = folder, ec.generate_private_key(ec.SECP256R1())
        self.pem, self.java_store = folder / "ca.pem", folder / "ca.p12"
        certificate = self.sign("ca", self.key, x509.BasicConstraints(ca=True, path_length=None))
        trusted = [pkcs12.PKCS12Certificate(certificate, b"ca")]
        encryption = serialization.BestAvailableEncryption(STORE_PASSWORD.encode())
        self.java_store.write_bytes(pkcs12.serialize_java_truststore(trusted, encryption))

    def sign(self, name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> x509.Certificate:
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={it}") for it in ("ca", name))
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        certificate = builder.add_extension(extension, critical=name == "ca").sign(self.key, hashes.SHA256())
        (self.folder / f"{name}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
        return certificate

    def issue(self, name: str) -> tuple[Path, Path]:
        """A certificate for loopback, and its key."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self.folder / f"{name}.key"
        hosts = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        self.sign(name, key, x509.SubjectAlternativeName(hosts))
        path.write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        return path.with_suffix(".pem"), path

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.pem)
        return context


@contextmanager
def directory(folder: Path, authority: Authority) -> Iterator[int]:
    """Runs OpenLDAP with one user, and yields its port. It takes an empty password as an anonymous bind."""
    (folder / "db").mkdir(parents=True)
    certificate, key = authority.issue("directory")
    (folder / "slapd.conf").write_text(
        f"include /etc/ldap/schema/core.schema\nallow bind_anon_dn\nsecurity simple_bind=128\n"
        f"TLSCertificateFile {certificate}\nTLSCertificateKeyFile {key}\n"
        f"database ldif\nsuffix o=test\ndirectory {folder}/db\n"
    )
    entries = (
        "dn: o=test\nobjectClass: organization\no: test\n\n"
        f"dn: cn={DIRECTORY_USER},o=test\nobjectClass: person\ncn: {DIRECTORY_USER}\n"
        f"sn: x\nuserPassword: {DIRECTORY_PASSWORD}\n"
    )
    slapd, port = str(clients.program("slapd", "slapd")), free_port()
    subprocess.run([slapd, "-T", "add", "-f", folder / "slapd.conf"], input=entries, text=True, check=True)
    with subprocess.Popen([slapd, "-d", "0", "-f", folder / "slapd.conf", "-h", f"ldap://127.0.0.1:{port}"]) as process:
        try:
            wait_until(lambda: is_listening(port), "slapd")
            yield port
        finally:
            process.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class SecuredServer(Server):
    """root is its administrator, reader is read-only, and portal may act as others."""

    def __init__(self, folder: Path, authority: Authority, directory_port: int) -> None:
        # Inside the folder that SQL may reach, to show that it still cannot read these files.
        self.config = folder / "files" / "skep.toml"
        super().__init__(folder, "--config", self.config)
        self.authority, self.signer = authority, rsa.generate_private_key(65537, 2048)
        public_key = jwt.algorithms.RSAAlgorithm.to_jwk(self.signer.public_key(), as_dict=True)
        (self.files / "jwks.json").write_text(json.dumps({"keys": [{**public_key, "kid": "first"}]}))
        certificate, key = authority.issue("server")
        self.config.write_text(f"""
            tls = {{ certificate = "{certificate}", key = "{key}" }}
            [logins]
            password_file = "{self.files}/passwords"
            admins = ["root"]
            read_only = ["reader"]
            proxy = {{ portal = ["*"] }}
            ldap.url = "ldap://127.0.0.1:{directory_port}"
            ldap.user_dn = "cn={{user}},o=test"
            ldap.ca = "{authority.pem}"
            jwt = {{ keys = "{self.files}/jwks.json", issuer = "{ISSUER}", audience = "{AUDIENCE}" }}
        """)
        for user, password in PASSWORDS.items():
            skep("user", "add", user, "--config", self.config, stdin=password).check_returncode()

    def token(self, user: str, **claims: Any) -> str:
        claims = {"sub": user, "iss": ISSUER, "aud": AUDIENCE, "exp": time.time_ns() // 10**9 + 3600, **claims}
        return jwt.encode({name: it for name, it in claims.items() if it}, self.signer, "RS256", {"kid": "first"})
