"""Ways to set AWS's tools up, and what comes of each against the issuers in mock_aws.py."""
import dataclasses

from support.mock_aws import START_URL

ARN = "arn:aws:iam::123456789012:role/"


def keys(name):
    return f"aws_access_key_id = {name}\naws_secret_access_key = static-secret\n"


def role(name, source):
    is_profile = source.islower()
    return (f"role_arn = {ARN}{name}\n"
            f"{'source_profile' if is_profile else 'credential_source'} = {source}\n")


ENVIRONMENT = {"AWS_ACCESS_KEY_ID": "environment", "AWS_SECRET_ACCESS_KEY": "static-secret"}
POD = {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": ARN + "pod"}
BASE = "[profile base]\n" + keys("base")
PROCESS = "credential_process = cat keys\n"
WEB = f"role_arn = {ARN}web\nweb_identity_token_file = token\n"
ACCOUNT = "sso_account_id = 123456789012\nsso_role_name = Read+Only\n"
PORTAL = f"sso_start_url = {START_URL}\nsso_region = eu-north-1\n"
SSO = f"{ACCOUNT}sso_session = work\n[sso-session work]\n{PORTAL}"
BY_LOGIN = "123456789012 Read+Only < sso-token-of-login"
BY_RENEWAL = "123456789012 Read+Only < sso-token-renewed-1"
FILE_TOKEN = "token+in/the=file-of-the-pod"
INSTANCE = "instance < imds-token=="


@dataclasses.dataclass
class Case:
    outcome: str  # how the key was come by, or else words of our error
    config: str = ""  # follows [default]; {sts} and the like stand for the mocks' URLs
    credentials: str = ""
    variables: dict = dataclasses.field(default_factory=dict)
    machine: tuple = ()  # names of MockAws's sets of variables
    profile: str = None  # as an option
    login: dict = dataclasses.field(default_factory=dict)


BOTH = ("in_container", "on_instance")
CHOICES = {
    "nothing": Case(None),
    "environment first": Case("environment", role("r", "base") + BASE, keys("file"),
                              {**ENVIRONMENT, **POD}, BOTH),
    "environment over AWS_PROFILE": Case("environment", BASE,
                                         variables={**ENVIRONMENT, "AWS_PROFILE": "base"}),
    "option over environment and pod": Case("base", BASE, "", {**ENVIRONMENT, **POD},
                                            profile="base"),
    "role second": Case("r < base", role("r", "base") + SSO + BASE, keys("file"), POD, BOTH),
    "pod third": Case(f"pod < {FILE_TOKEN}", SSO, keys("file"), POD, BOTH),
    "sso fourth": Case(BY_LOGIN, PROCESS + SSO, keys("file"), machine=BOTH),
    "credentials file fifth": Case("file", PROCESS + "login_session = a\n", keys("file")),
    "process sixth": Case("process", PROCESS + keys("config"), machine=BOTH),
    "config file seventh": Case("config", keys("config"), machine=BOTH),
    "container eighth": Case("container < None", machine=BOTH),
    "instance last": Case(INSTANCE, machine=["on_instance"]),
    "role with all its settings": Case(
        "r 900 a b&c=d me@work eu-west-3 < base",
        "external_id = a b&c=d\nrole_session_name = me@work\nduration_seconds = 900\n"
        "region = eu-west-3\n" + role("r", "base") + BASE + "region = ap-south-1\n"),
    "role with a duration that is no number": Case(
        "r < base", "duration_seconds = 1h\n" + role("r", "base") + BASE),
    "role in the credentials file": Case("r < base", BASE, role("r", "base")),
    "role of a role": Case("r < s < base",
                           role("r", "next") + "[profile next]\n" + role("s", "base") + BASE),
    "role that names itself": Case("r < file", role("r", "default"), keys("file")),
    "source's keys over its role": Case("r < base", role("r", "base") + BASE + role("s", "absent")),
    "role from a process": Case("r < process", role("r", "p") + "[profile p]\n" + PROCESS,
                                variables=POD),
    "role from sso": Case(f"r < {BY_LOGIN}", role("r", "p") + "[profile p]\n" + SSO),
    "role from web identity": Case(f"r < web < {FILE_TOKEN}",
                                   role("r", "p") + "[profile p]\n" + WEB, variables=POD),
    "role from the environment": Case("r < environment", "[profile p]\n" + role("r", "Environment"),
                                      variables=ENVIRONMENT, profile="p"),
    "role from the container": Case("r < container < None", role("r", "EcsContainer"),
                                    machine=BOTH),
    "role from the instance": Case(f"r < {INSTANCE}", role("r", "Ec2InstanceMetadata"),
                                   machine=BOTH),
    "sts in a services section": Case(
        "r < base", "services = mine\nendpoint_url = {proxy}\n" + role("r", "base") + BASE
        + "[services mine]\nsts =\n  endpoint_url = {sts}\n",
        variables={"AWS_ENDPOINT_URL_STS": ""}),
    "sts at the general endpoint": Case(
        "r < base", "endpoint_url = {proxy}\nuse_fips_endpoint = true\n" + role("r", "base") + BASE,
        variables={"AWS_ENDPOINT_URL_STS": "", "AWS_ENDPOINT_URL": "{sts}"}),
    "sso in a services section": Case(
        BY_RENEWAL, "services = mine\n" + SSO + "[services mine]\nsso =\n  endpoint_url = {sso}\n"
        "sso_oidc =\n  endpoint_url = {oidc}\n", login={"lifetime": -1},
        variables={"AWS_ENDPOINT_URL_SSO": "", "AWS_ENDPOINT_URL_SSO_OIDC": ""}),
    "web identity in the profile": Case(f"web me < {FILE_TOKEN}", WEB + "role_session_name = me\n"),
    "web identity from both": Case(f"pod me < {FILE_TOKEN}", WEB, variables={
        "AWS_ROLE_ARN": ARN + "pod", "AWS_ROLE_SESSION_NAME": "me"}),
    "legacy sso is not renewed": Case(BY_LOGIN, ACCOUNT + PORTAL, login={"lifetime": 600}),
    "sso that is due": Case(BY_RENEWAL, SSO, login={"lifetime": 600}),
    "sso whose renewal is refused": Case(BY_LOGIN, SSO,
                                         login={"lifetime": 600, "refreshToken": "spent"}),
    "sso whose client has expired": Case(
        BY_LOGIN, SSO, login={"lifetime": 600, "registrationExpiresAt": "2020-01-01T00:00:00UTC"}),
    "sso with no account": Case(INSTANCE, SSO.removeprefix(ACCOUNT), machine=["on_instance"]),
    "container with a token": Case("container < Basic a", machine=BOTH, variables={
        "AWS_CONTAINER_AUTHORIZATION_TOKEN": "Basic a"}),
    "container with a token file": Case(f"container < {FILE_TOKEN}", machine=BOTH, variables={
        "AWS_CONTAINER_AUTHORIZATION_TOKEN": "a",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "token"}),
    "instance named in the profile": Case(
        INSTANCE, "ec2_metadata_service_endpoint = {instance}\nmetadata_service_timeout = 60\n",
        variables={"AWS_EC2_METADATA_DISABLED": "false"}),
    "instance turned off": Case(None, machine=["on_instance"],
                                variables={"AWS_EC2_METADATA_DISABLED": "TRUE"}),
}
FAILURES = {
    "no source": Case("exactly one of", f"role_arn = {ARN}r\n", keys("file")),
    "two sources": Case("exactly one of",
                        "credential_source = Environment\n" + role("r", "base") + BASE),
    "absent source": Case("the profile base is in neither", role("r", "base")),
    "empty source": Case("base has no credentials", role("r", "base") + "[profile base]\n",
                         variables=POD, machine=BOTH),
    "unknown source": Case("must be Environment,", role("r", "Laptop")),
    "empty environment": Case("AWS_ACCESS_KEY_ID is not set", role("r", "Environment")),
    "no container": Case("FULL_URI is set", role("r", "EcsContainer")),
    "loop of one": Case("in a loop", role("r", "default")),
    "loop through keys": Case("in a loop", role("r", "p") + "[profile p]\n" + role("s", "default"),
                              keys("file")),
    "closed role": Case("keys came from the profile base", role("closed", "base") + BASE),
    "absent services": Case("[services mine]", "services = mine\n" + role("r", "base") + BASE,
                            variables={"AWS_ENDPOINT_URL_STS": ""}),
    "pod with no role": Case("AWS_ROLE_ARN", variables={"AWS_WEB_IDENTITY_TOKEN_FILE": "token"}),
    "pod with a closed role": Case("AccessDenied",
                                   variables={**POD, "AWS_ROLE_ARN": ARN + "closed"}),
    "pod with no file": Case("its token file: it must be the path",
                             variables={**POD, "AWS_WEB_IDENTITY_TOKEN_FILE": "absent"}),
    "sso with no login": Case("aws sso login --profile default", SSO.replace("work", "play")),
    "sso that has expired": Case("has expired; run `aws sso login", ACCOUNT + PORTAL,
                                 login={"lifetime": -1}),
    "sso that is not renewed": Case("(invalid_grant); run `aws sso login", SSO,
                                    login={"lifetime": -1, "refreshToken": "spent"}),
    "sso that is revoked": Case("invalid; run `aws sso login", SSO, login={"accessToken": "a"}),
    "sso with no region": Case("lacks sso_region", f"{ACCOUNT}sso_start_url = {START_URL}\n"),
    "sso with two regions": Case("is not that of", "sso_region = us-east-1\n" + SSO),
}
