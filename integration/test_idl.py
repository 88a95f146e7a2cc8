"""Our IDL against the definitions that a real client was generated from."""

import re
import subprocess

import pytest
from impala._thrift_gen.TCLIService import TCLIService as impyla_service
from TCLIService import TCLIService as pyhive_service
from thrift.Thrift import TType

from harness import ROOT, clients

IDL = re.sub(r"//.*", "", (ROOT / "thrift" / "TCLIService.thrift").read_text())
STRUCTS = dict(re.findall(r"(?:struct|union) (\w+) \{(.*?)\}", IDL, re.DOTALL))
ENUMS = re.findall(r"enum (\w+)", IDL)
CALLS = re.findall(r"(\w+) (\w+)\(1: (\w+) request\)", IDL)
TAGS = {"bool": TType.BOOL, "i8": TType.BYTE, "i16": TType.I16, "i32": TType.I32, "i64": TType.I64}
TAGS |= {"double": TType.DOUBLE, "string": TType.STRING, "binary": TType.STRING, **dict.fromkeys(ENUMS, TType.I32)}
# Newer than PyHive's definitions. The JDBC tests use them.
NEWER_CALLS, NEWER_FIELDS = {"GetQueryId", "SetClientInfo"}, {("PollReply", 11)}


def assert_same(ours, tag, detail):
    if ours in TAGS:
        assert TAGS[ours] == tag, ours
    elif item := re.fullmatch(r"list<(.*)>", ours):
        assert tag == TType.LIST
        assert_same(item[1], *detail[:2])
    elif entry := re.fullmatch(r"map<(\w+), (\w+)>", ours):
        assert tag == TType.MAP
        assert_same(entry[1], *detail[:2])
        assert_same(entry[2], *detail[2:4])
    else:
        assert tag == TType.STRUCT
        theirs = {field[0]: field for field in detail[0].thrift_spec if field}
        fields = re.findall(r"(\d+): (?:required |optional )?(\w+<.*?>+|\w+) \w+", STRUCTS[ours])
        assert fields
        for number, type_name in fields:
            if (ours, int(number)) not in NEWER_FIELDS:
                assert_same(type_name, theirs[int(number)][1], theirs[int(number)][3])


@pytest.mark.parametrize(("reply", "call", "request_type"), [it for it in CALLS if it[1] not in NEWER_CALLS])
def test_field_ids_and_types_are_pyhives(reply, call, request_type):
    for ours, wrapper, field in ((request_type, "args", 1), (reply, "result", 0)):
        _, tag, _, detail, _ = getattr(pyhive_service, f"{call}_{wrapper}").thrift_spec[field]
        assert_same(ours, tag, detail)


def test_every_call_of_the_clients_is_declared():
    for service in (pyhive_service, impyla_service):
        assert {name for name in vars(service.Iface) if name[0].isupper()} - {it[1] for it in CALLS} <= {"GetLog"}


@pytest.mark.slow
def test_the_generated_code_is_current():
    subprocess.run([ROOT / "thrift" / "generate", "--check"], env=clients.with_thrift_compiler(), check=True)
