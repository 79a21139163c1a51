"""The catalogue of security mechanisms: how docs speak of each, and what it looks like in code."""

import re
from functools import lru_cache

from msgspec import Struct

from stocktake.analyzers.findings import Level


class Mechanism(Struct, frozen=True):
    name: str  # completes "no code shows …"
    category: str
    risk: Level
    says: str  # matches a claim, in lower case
    shows: tuple[str, ...]  # all match one function, less its comments and prose, ignoring case
    words: str  # find the functions worth reading, and stand for the claim's own words for it
    undone_by: str = ""  # matches code that defeats it, anywhere in the project
    undone_words: str = ""  # find the functions worth reading for that
    by_hand: tuple[str, str] | None = None  # or else: the function's name, and plainer code in it
    off_by_default: str = ""  # matches a setting that leaves it off unless it is asked for
    local: bool = False  # much code has one, so what the claim applies it to must be written beside it
    security: bool = True  # false if it is as often a plain feature
    telling: bool = True  # false if guides speak of it all the time without promising anything

    @property
    def decides(self) -> bool:
        """Whether it is a check, whose answer something must act on."""
        return _DECIDES in self.shows or _STOPS in self.shows


_STOPS = r"\b(raise|throw|abort|exit|reject)\b|\breturn\b.*(false|none|null|err|den|invalid|forbid|40[13])"
_DECIDES = (
    _STOPS + r"|\breturn\b.*(\bin\b|==|\b(any|all|some|every|includes|has|test|\w*match|\w+with|is_\w+)\()"
)
_SECRET = r"(secret|password|credential|token|api.?key|private key|access key|sensitive|pii\b)"
_OF_LOGGED_SECRETS = rf"^(?=.*{_SECRET})(?=.*\blog(s|ged|ging)?\b)"
_FILTERS_LOG = (
    r"record\.(msg|args|getMessage)|(redact|mask|scrub)\w*log|log\w*(redact|mask|scrub)|\bredact\s*:"
)

# The first that a claim names gives its category and risk, so the specific come before the general.
MECHANISMS = (
    Mechanism(
        "a constant-time comparison", "cryptography", "high",
        r"constant.time|timing.(attack|safe)",
        (r"compare_digest|timingSafeEqual|constant_?time|safe_?(str_?)?(compare|cmp)",),
        "constant time timing attack resist compare digest",
    ),
    Mechanism(
        "encrypted transport", "transport", "high",
        r"\b(m?tls|ssl)\b|in transit|certificate|connections? (is|are) encrypted|encrypted connection",
        (
            r"(?<![a-z])(ssl|m?tls)|(?-i:Ssl|Tls|SSL|TLS)|rejectUnauthorized|ca_?(cert|bundle)|https\.Agent",
        ),
        "ssl tls https certificate cert encrypt transit",
        r"verify\s*=\s*False|rejectUnauthorized\s*:\s*false|_create_unverified_context"
        r"|[=:]\s*[\w.]*CERT_NONE|check_hostname\s*=\s*False|REJECT_UNAUTHORIZED\W*=\s*[\"']?0"
        r"|InsecureSkipVerify\s*:\s*true",
        "verify unauthorized unverified hostname",
    ),
    Mechanism(
        "a check for HTTPS", "transport", "high",
        r"https.only|only.{0,20}\bhttps\b(?!:)|(requires?|enforces?|must use) https\b",
        (r"(scheme|protocol)\b.*[\"']https|starts_?with\([\"']https", _DECIDES),
        "https scheme protocol url accept",
    ),
    Mechanism(
        "a tunnel", "transport", "medium",
        r"\btunnel",
        (r"[\"']ssh[\"']|SSHTunnel|paramiko|ssh2|forwardOut|tunnel\w*\(",),
        "tunnel ssh encrypt",
    ),
    Mechanism(
        "encryption", "cryptography", "high",
        r"^(?!.*\b(m?tls|ssl|https|tunnel\w*|in transit|certificate|connections?)\b).*(en|de)crypt|at rest"
        r"|\baes\b",
        (r"(en|de)crypt\w*\(|fernet\w*\(|AES\w*[.(]|create(De)?Cipher|SecretBox|ChaCha20",),
        "encrypt decrypt cipher cipheriv fernet aes rest",
    ),
    Mechanism(
        "password hashing", "cryptography", "high",
        r"(password|secret|key|token)s?\b.{0,40}\b(hashed|salted)|hash\w* (the |all )?passwords|bcrypt"
        r"|argon2|pbkdf2",
        (r"bcrypt|scrypt|argon2|pbkdf2|sha(256|512)|hasher|createHash",),
        "hash salt bcrypt scrypt argon2 pbkdf2",
    ),
    Mechanism(
        "signing or a signature check", "cryptography", "high",
        r"\bsign(ed|ing|s)\b(?![ -](in|up|out|int))|\bsignatures? (is|are|verif|check|valid)|tamper"
        r"|\bhmac\b|sigv4"
        r"|(verif|check|validat)\w* (\w+ ){0,2}signature",
        (r"hmac|(\b|_)(un)?sign\w*\(|signature\w*\(|sigv4|jwt\.(en|de)code|jwt\.?verify",),
        "sign signature hmac tamper cryptographically",
    ),
    Mechanism(
        "a secure random source", "cryptography", "medium",
        r"cryptographically.(secure|random|strong)|secure\w* random|unguessable|csprng",
        (r"secrets\.|urandom|SystemRandom|randomBytes|randomUUID|getRandomValues|uuid4",),
        "random secrets urandom cryptographically unguessable",
    ),
    Mechanism(
        "a check against reuse", "authentication", "high",
        r"\breplay(ed)? (attack|protect|token|request)|single.use|one.time (token|code|password|use)|\bnonce",
        (r"nonce|\bjti\b|replay|consume|(\b|_)(used|seen)|\.(pop|delete)\(", _STOPS),
        "nonce replay jti once",
    ),
    Mechanism(
        "path containment", "filesystem", "high",
        r"traversal|zip.slip|\b(path|file|director|folder|(sym)?link|writ|read)\w*\b.{0,70}\b(outside"
        r"|escap\w+)\b"
        r"|(confin|restrict|limit|sandbox|jail)\w* (\w+ ){0,3}(to|within|inside) (\S+ ){0,4}(director"
        r"|folder|root|workspace)"
        r"|allowed (director|folder|path|root)",
        (
            r"relative_to|commonpath|safe_join|\.parents\b|path\.relative|[\"']\.\.[/\\]*[\"']"
            r"|(?s:\A(?>.*?(?:realpath|resolve|abspath|normalize|normpath)).*starts_?with)",
            _DECIDES,
        ),
        "path traversal outside escape inside within relative resolve realpath commonpath confine restrict",
    ),
    Mechanism(
        "the resolving of symbolic links", "filesystem", "medium",
        r"^(?=.*(outside|escap|resolv)).*(symlink|symbolic link)",
        (r"realpath|\.resolve\(\s*(\)|strict)|readlink",),
        "symlink symbolic link realpath resolve",
    ),
    Mechanism(
        "a check for symbolic links", "filesystem", "medium",
        r"^(?!.*(outside|escap|resolv)).*(symlink|symbolic link)",
        (r"is_?(sym|link)|follow_?(sym)?link|lstat|NOFOLLOW",),
        "symlink symbolic link lstat islink issym",
    ),
    Mechanism(
        "a check or setting of file permissions", "filesystem", "medium",
        r"\b0o?[67]00\b|world.(read|writ)|owner.only|file (mode|permission)|owned by|chmod"
        r"|restrictive permission",
        (r"0o?[67]00\b|S_I[RW](OTH|GRP|USR)|st_uid|getuid|umask|0o0?[0-7]{2}\b",),
        "chmod mode permission umask uid owner",
    ),
    Mechanism(
        "parameterised SQL", "injection", "high",
        r"parameteri[sz]|prepared statement|bound parameter|bind (parameter|variable)",
        (
            r"\.(execute|executemany|query)\(\s*(\w+|\"[^\"]*\"|'[^']*')\s*,\s*[\w(\[{]|\.prepare\(",
            r"\b(select|insert|update|delete) |cursor|sql",
        ),
        "parameterized parameterised prepared statement execute query sql injection param",
        r"f[\"']+\s*(select|insert|update|delete) [^\n]*\{|`\s*(select|insert|update|delete) [^`]*\$\{"
        r"|(execute\w*|query)\(\s*(f[\"'][^\n]*\{|`[^`]*\$\{|[\"'][^\"'\n]*[\"']\s*(\+|%|\.format))"
        r"|\"(select|insert|update|delete) [^\"\n]*'%?\"\s*\+",
        "execute query select",
    ),
    Mechanism(
        "commands run without a shell", "injection", "high",
        r"(no|without|never|not)\b.{0,30}\bshell\b|(shell|command).injection|shell=false",
        (r"subprocess\.\w+\(|create_subprocess_exec|execFile|\bspawn\w*\(|shlex\.quote",),
        "shell subprocess spawn exec command injection",
        r"shell\s*[=:]\s*true|os\.(system|popen)\(|create_subprocess_shell|(?<![.\w])exec(Sync|Async)?\("
        r"|\.execSync\(|\b(cp|child_?process)\.exec\(|subprocess\.get(status)?output\(",
        "shell system popen exec getoutput getstatusoutput",
    ),
    Mechanism(
        "a defence against SQL injection", "injection", "high",
        r"sql.injection",
        (r"(execute\w*|query)\([^()\n]*,\s*[\w(\[{]|(quote|escape|validate|sanitize)_?(ident|name|sql|table)|sql\.Identifier",),
        "sql injection identifier quote escape validate protection",
    ),
    Mechanism(
        "a CSRF check", "network", "high",
        r"\b(csrf|xsrf)\b|cross.site request",
        (r"csrf|xsrf", r"compare|[!=]=|match|verif|middleware|protect|\.use\("),
        "csrf xsrf cross site request forgery protection",
    ),
    Mechanism(
        "a CORS policy", "network", "medium",
        r"\bcors\b|cross.origin",
        (r"cors|Access-Control-Allow|cross.origin",),
        "cors cross origin",
    ),
    Mechanism(
        "a check of the Host or Origin header", "network", "high",
        r"rebinding|(origin|host)`? headers?",
        (r"rebinding|allowed_?(origin|host)|TrustedHost"
         r"|(get\(|\[)[\"'](origin|host)[\"']|headers\.(origin|host)",),
        "dns rebinding origin host header protection",
    ),
    Mechanism(
        "a ban on framing", "network", "medium",
        r"clickjack",
        (r"frame.(options|ancestors)|helmet\(",),
        "clickjacking frame options protection",
    ),
    Mechanism(
        "escaping", "injection", "high",
        r"\bxss\b|cross.site script|\b(html|output|input|value|identifier)s?\b.{0,30}\b(escaped"
        r"|quoted with)|auto.?escap",
        (r"escape\w*\(|quote\w*\(|autoescape|DOMPurify|bleach\.|sanitize\w*\(|`\{\w+\}`",),
        "escape quote xss sanitize backtick cross site scripting",
        by_hand=(r"escape|quote", r"\.(sub|replace\w*|translate)\("),
    ),
    Mechanism(
        "a check for private addresses", "network", "high",
        r"\bssrf\b|server.side request|(block|reject|refus|den)\w*+.{0,50}(private|internal|link.local"
        r"|metadata) (ip|addr|net|host|end)"
        r"|(private|internal|link.local) (ip|addr|net|host)\w*.{0,50}(block|reject|refus|den)",
        (r"is_?(private|loopback|link_?local|global|reserved)|169\\?\.254|192\\?\.168", _DECIDES),
        "ssrf private loopback internal address ip",
    ),
    Mechanism(
        "binding to the loopback address", "network", "medium",
        r"\b(bind|bound|listen)\w*\b.{0,40}(loopback|localhost|127\.0\.0\.1)",
        (r"(host|bind|listen)\w*\b.*[\"'](127\.0\.0\.1|localhost|::1)[\"']",),
        "bind listen loopback localhost host",
    ),
    Mechanism(
        "redaction", "secrets", "high",
        rf"redact|\bmask(s|ed|ing)?\b.*{_SECRET}|scrub|anonymi[sz]"
        rf"|{_SECRET}.{{0,70}}\b(masked|stripped|hidden|removed|filtered|obfuscated)"
        rf"|\b(strips|hides|removes|filters)\b.{{0,40}}{_SECRET}"
        rf"|{_SECRET}.{{0,40}}(never|not) (\w+ )?(logged|printed|exposed|shown|returned)"
        rf"|(never|not) (log|print|expose|return)s?\b.{{0,30}}{_SECRET}",
        (
            r"(redact|mask|scrub|anonymi[sz]|obfuscat|censor)\w*\(|redacted|[\"'][^\"'\n]*(\*{3}|•{3})"
            r"|SecretStr|not in [(\[{].*(password|secret)",
            r"redact|secret|passw|token|api_?key|credential|sensitive|pii|email|auth|\*{3}",
        ),
        "redact mask scrub strip hide hidden anonymize obfuscate sensitive privacy",
        by_hand=(r"redact|mask_?(sec|sens|pass|tok|key)|scrub|obfuscat", r"\.(sub|replace\w*)\(|\*"),
    ),
    Mechanism(
        "redaction of what is logged", "secrets", "high",
        rf"{_OF_LOGGED_SECRETS}(?!.*\b(never|not|no)\b).*(redact|mask|scrub)",
        (rf"(log\w*|console)\.\w+\([^;)]{{0,200}}(redact|mask|scrub|\*{{3}})|{_FILTERS_LOG}",),
        "redact mask scrub log",
    ),
    Mechanism(  # one careful call says nothing of the others
        "redaction of all that is logged", "secrets", "high",
        rf"{_OF_LOGGED_SECRETS}.*\b(never|not|no)\b.{{0,40}}\blog",
        (_FILTERS_LOG,),
        "redact mask scrub log",
    ),
    Mechanism(
        "use of the system's key store", "secrets", "high",
        r"key(chain|ring)|credential manager|secrets? manager",
        (r"keyring|keytar|keychain|secrets_?manager",),
        "keyring keytar keychain",
    ),
    Mechanism(
        "a check of the caller's credentials", "authentication", "high",
        r"^(?=.*(token|auth[eo]|credential|key|request|client|caller)).*\b401\b|unauthenticated.{0,40}(reject|refus|den|block)"
        r"|(reject|refus|den|block)\w* unauthenticated"
        r"|(?<!not )(requir|enforc|must (carry|present|send|include|have|provide))\w*\b.{0,30}(authenticat"
        r"|bearer|valid (api.)?(token|key|jwt))"
        r"|(token|key|jwt|credential)s? (is|are) (\w+ )?(verified|validated|checked)"
        r"|(validat|verif)\w* (\w+ ){0,2}(token|jwt|api key)"
        r"|(request|client|endpoint|caller|connection)s? (is|are|must be) authenticated|must authenticate",
        (
            r"(?<![=!]= )(?<!case )(?<!in [(\[])\b401\b|verify_?\w*(token|jwt|key)|TokenVerifier"
            r"|compare_digest|timingSafeEqual|jwt\.(decode|verify)|requireBearer",
            r"(req|request|scope|ctx)\w*(\.header|\[|\.get\()|headers\.get\(|get_http_headers|verif"
            r"|middleware",
        ),
        "authenticate unauthorized bearer token verify valid",
    ),
    Mechanism(
        "authentication", "authentication", "high",
        r"authenticat|\boauth|\boidc\b|\bjwts?\b|bearer|\bpkce\b|\bsso\b|\bmfa\b|two.factor",
        (r"auth(?!or(?!i[sz]))|bearer|\bjwt|oidc|pkce",),
        "authenticate auth",
        telling=False,
    ),
    Mechanism(
        "a read-only check", "access control", "high",
        r"\bread.?only\b|(write|destructive|mutating) (\w+ )?(is|are) (\w+ )?(disabled|blocked|rejected"
        r"|refused)|only `?select",
        (
            r"\b(if|filter)\b.*(read_?only|(allow|enable)\w*_?writ|write_?(access|enabled|mode))"
            r"|(enabled|writ\w+)\s*[=:]\s*(not |!)[\w.]*read_?only"
            r"|read_?only\w*\s*(&&|\|\|)|(connect|open|transaction)\w*\([^()]*read_?only"
            r"|[\"']readonly[\"']\]?\s*[=:]|transaction read only|mode=ro|query_only"
            r"|startswith\(\(?[\"']select|[\"'(|]insert[\"'|].*(delete|drop)",
            r"\b(raise|throw)\b|\breturn\b.*(false|err|\"[01]\")|tool|regist|connect|transaction|mode=ro"
            r"|query_only|setting|(allow|enable)\w*_?writ",
        ),
        "read only readonly write mode",
        off_by_default=r"read_?only(?!_?hint)\w*\b[^\n]{0,50}([=,:]|\?\?|\|\||default\()\s*[\"']?(false|0)\b"
        r"|[\"']--read-?only[\"']|read_?only\w*\W{0,3} ===? [\"'](true|1)",
    ),
    Mechanism(
        "a permission check", "access control", "high",
        r"\brbac\b|role.based|access control|\bauthori[sz](ation|ed)\b(?!:|`| (header|server|code|url|flow"
        r"|endpoint))|\bacls?\b|permissions? (check|is|are)|least.privilege"
        r"|\b(only|cannot|never)\b.{0,40}(their own|(other|another) (user|tenant|account))",
        (
            r"(has|check|require|verify|ensure)\w*(permission|role|scope|access)|is_?authori[sz]ed"
            r"|\bif\b.*(permission|\broles\b|scopes|\bacl)|(?<![=!]= )(?<!case )\b403\b",
            _DECIDES,
        ),
        "permission role scope authorize access control",
    ),
    Mechanism(
        "an allow-list or deny-list", "access control", "high",
        r"(allow|white|deny|block|black).?list|\b(allowed|approved|trusted) (domain|host|command|origin"
        r"|url|extension|scheme)"
        r"|\bonly\b.{0,50}\b(host|domain|origin|command)s are (allowed|permitted|accepted)",
        (r"allowed|(allow|white|block|black)_?list|deny|denied|blocked|permitted|trusted"
         r"|(full)?match\(|\.test\(", _DECIDES,
         r"allow|(white|black|block)_?list|den(y|ied)|blocked|permitted|trusted|valid|\b(raise|throw)\b"),
        "allowlist whitelist denylist blocklist allowed list",
        local=True,
    ),
    Mechanism(
        "a request for confirmation", "access control", "high",
        r"(requir|ask|prompt|need)\w* (\w+ ){0,3}(confirmation|approval|consent)",
        (r"\bif\b.*(confirm|approv|consent)|elicit\w*\(|confirm\w*\(", _STOPS + r"|elicit|confirm\w*\("),
        "confirm confirmation approval consent elicit",
        local=True,
    ),
    Mechanism(
        "a sandbox", "isolation", "high",
        r"sandbox(ed|es|ing)|in an? (\w+ )?sandbox|isolated (container|process|environment)|seccomp",
        (r"sandbox\w*[.(]|seccomp|chroot|setrlimit|bwrap|nsjail|firejail|unshare|runInNewContext"
         r"|isolated.vm",),
        "sandbox isolate seccomp chroot",
    ),
    Mechanism(
        "an audit log", "audit", "medium",
        r"audit.(log|trail|record)|\baudited\b",
        (r"audit\w*[.(]",),
        "audit trail",
    ),
    Mechanism(
        "marking of untrusted content", "injection", "high",
        r"prompt.injection|untrusted (content|data|text)",
        (r"untrusted|injection|content_?warning",),
        "untrusted injection prompt",
    ),
    Mechanism(
        "safe deserialisation", "injection", "high",
        r"safe.?load|\bxxe\b|external entit|billion laughs|unsafe deseriali",
        (r"safe_?load|defusedxml|resolve_entities|literal_eval",),
        "safe load defusedxml entity",
        r"yaml\.unsafe_load\(|yaml\.load\([^\n]*\b(Unsafe)?Loader\s*\)",
        "yaml",
    ),
    Mechanism(
        "a rate limiter", "limits", "medium",
        r"rate.limit|throttl|brute.force|requests per (second|minute|hour)",
        (
            r"rate_?limit(?!\w*(error|exception))|throttl|limiter(?!ror)|token_?bucket|min_?\w*interval",
            r"sleep|setTimeout|monotonic|time\(\)|Date\.now|acquire|middleware|\.use\(",
        ),
        "rate limit throttle limiter",
        security=False,
        by_hand=(r"rate_?limit|throttl", r"sleep|setTimeout|monotonic|time\(\)|Date\.now"),
    ),
    Mechanism(
        "a size limit", "limits", "medium",
        r"size.(limit|cap)|(maximum|max|limits?|caps?) (\w+ ){0,2}(size|length)|(zip|decompression) bomb"
        r"|(larger|bigger) than|(limited|capped) in (size|length)",
        (r"[<>]=?\s*[\w.]*(max|limit)|(max|limit)\w*\s*[<>]|max_?(length|size|bytes)\s*[=:]"
         r"|\[\s*:\s*\w*(max|limit)",),
        "size limit max length bytes large",
        local=True,
        security=False,
    ),
    Mechanism(
        "a time limit", "limits", "low",
        r"time.?out|times? out|timed out|time limit",
        (r"timeout(?!\s*[=:]\s*(none|null)\b)|wait_for\(|deadline|fail_after|AbortController",),
        "timeout time limit deadline",
        security=False,
    ),
    Mechanism(
        "an expiry check", "authentication", "medium",
        r"(token|session|signature|link|key|timestamp)s?\b.{0,50}\b(expir|verified)",
        (r"expir|max_?age|\bttl\b|[\"']exp[\"']",),
        "expire age ttl",
    ),
    Mechanism(
        "sanitising", "input validation", "medium",
        r"saniti[sz]",
        (
            r"saniti[sz]\w*\(|escape\w*\(|DOMPurify|bleach\.",
        ),
        "sanitize escape input",
        by_hand=(r"saniti[sz]|escape|clean|safe|scrub", r"\.(sub|replace\w*|translate)\("),
        telling=False,
    ),
    Mechanism(
        "validation", "input validation", "medium",
        r"\b(input|argument|parameter|identifier|name|path|url|archive|quer(y|ie))s?\b.{0,40}validat"
        r"|validat\w* (\w+ ){0,2}(input|identifier|path|url|archive)|must (contain|match) only",
        (r"(?s:\A(?>.*?\bif\b).*\b(raise|throw)\b)|\breturn\b.*(false|match\(|\.test\()|[sS]chema\.(safe)?parse\("
         r"|validate\w*\(",),
        "validate valid input",
        telling=False,
    ),
    Mechanism(
        "a refusal", "access control", "medium",
        r"\b(reject|refus|forbid|disallow|prohibit)\w*|\bden(y|ies|ied)\b"
        r"|\b(is|are) (\w+ )?(blocked|not allowed|not permitted)|^blocks\b"
        r"|\bcan(not be| never be| only) (?!undone|be used|used)\w",
        (_STOPS, r"\b(if|except|catch|case)\b"),
        "reject refuse deny block forbid",
        telling=False,
    ),
)  # fmt: skip

_SECURITY_TALK = (
    r"\bsecur(e|ely|ity)\b(?! (and \w+ )?(claims|groups?|advisor|findings|alerts))"
    r"|\battack|vulnerab|malicious|hostile|untrusted|\bexploit|injection|\bprivacy"
    r"|protect(s|ed|ion)? (against|from)|\bleak|\babuse|\bunauthori[sz]ed|denial.of.service|cryptograph"
    r"|\bnever (be )?(return|read|expos|sen[dt]|stor|log|writ|leav|execut|run|shar|upload|persist|transmit"
    r"|collect|includ|contain|reveal)"
    rf"|\b(never|not|no)\b.{{0,40}}\b(telemetry|leaves? your|third.part\w+ serv)"
    rf"|{_SECRET}s?\b.{{0,30}}\bnever\b"
)


_LONGEST_SENTENCE = 1500  # characters that are searched, in time that can grow with their square
BY_NAME = {mechanism.name: mechanism for mechanism in MECHANISMS}


@lru_cache(maxsize=1)  # each sentence is asked about twice running
def mechanisms_in(text: str) -> list[Mechanism]:
    lowered = text[:_LONGEST_SENTENCE].lower()
    return [mechanism for mechanism in MECHANISMS if re.search(mechanism.says, lowered)]


def speaks_of_security(text: str) -> bool:
    return bool(re.search(_SECURITY_TALK, text.lower())) or any(
        found.security for found in mechanisms_in(text)
    )
