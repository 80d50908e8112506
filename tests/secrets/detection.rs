//! What counts as a secret. A case is a file's name, a space and its text, with slots as in `keys::fill`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use tollbar_testkit::Sandbox;

use crate::keys::{corpus, fill, private_key};
use crate::{leak, places, scan};

const SECRETS: &str = r#"
a.py os.environ["SERVICE_TOKEN"] = "<a32>"
a.py key = os.getenv("API_KEY", "<a32>")
a.py api_key: str = "<a32>"
a.py api_key: Optional[str] = "<a32>"
a.py SECRET_KEY = 'django-insecure-<p50>'
a.py SECRET_KEY = (⏎    "<a40>"⏎)
a.py secret = b"<h64>"
a.py connect(host="db", password="<p16>")
a.py password = "<a12>"
a.py if token == "<a32>":
a.py headers = {"Authorization": "Bearer <w40>"}
a.py headers = {"Authorization": "Token <h40>"}
a.py headers = {"X-Api-Key": "<a32>"}
a.py # old: ghp_<c36>
a.js const apiKey = process.env.API_KEY || "<a32>";
a.js const clientSecret =⏎  "<w40>";
a.js client.setApiKey("<a32>")
a.js fetch("https://api.acme.io/v1?api_key=<a32>&q=1")
a.js fetch(`https://api.telegram.org/bot<d10>:AA<w33>/send`)
a.ts private readonly accessToken: string = `<a40>`;
a.go var dbPassword string = "<a16>"
a.go os.Setenv("AUTH_TOKEN", "<a32>")
a.go sql.Open("mysql", "app:<a20>@tcp(db.acme.io:3306)/app")
a.rs const API_SECRET: &'static str = "<a32>";
a.c #define API_KEY "<a32>"
a.c char secret[] = "<a32>";
a.cs var c = "Server=db;User Id=sa;Password=<a16>;Encrypt=true";
a.cs "DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=<b86>==;"
a.php define('DB_PASSWORD', '<p20>');
a.sql CREATE USER app IDENTIFIED BY '<a18>';
a.sql ALTER ROLE app WITH PASSWORD '<a18>';
a.sh curl -u admin:<a18> https://acme.io
a.sh curl -H "Authorization: Bearer <a40>" https://acme.io
a.sh mysql -u root -p<a18> shop
a.sh deploy --token <a32>
a.sh TOKEN=${TOKEN:-<a32>}
a.sh git clone https://oauth2:<a24>@git.acme.io/a.git
a.sh git clone https://<h40>@github.com/acme/a.git
a.sh HEROKU_API_KEY=<h8>-<h4>-<h4>-<h4>-<h12>
a.sh GITHUB_TOKEN=ghp_<a36>
a.yml - name: DB_PASSWORD⏎  value: "<a18>"
a.yml password: <p18>  # rotated in May
a.yml api_token: >-⏎  <a40>
a.yml url: postgres://app:<a16>@localhost/app
a.yml url: postgres://app:Winter<d4>x@db.acme.io/app
a.yml url: amqp://app:<a8>%40<a8>@mq.acme.io
a.yml - POSTGRES_PASSWORD=<a16>
a.tf variable "db_password" {⏎  default = "<a18>"⏎}
a.tf variable "db_password" {⏎  type    = string⏎  default = "<a18>"⏎}
a.xml <add key="ApiKey" value="<a32>"/>
a.xml <string name="api_secret"><a32></string>
a.xml <password>⏎  <a20>⏎</password>
a.sh export SOCKET_TOKEN=<a32>
a.xml <db user="sa" password="<p16>"/>
a.plist <key>API_KEY</key>⏎<string><a32></string>
a.json {"url": "https:\/\/app:<a18>@acme.io"}
a.json {"log": "first\nAKIA<u16>\nlast"}
a.json {"kty": "EC", "crv": "P-256", "x": "<w43>", "d": "<w43>"}
a.xml <RSAKeyValue><Modulus><b170></Modulus><D><b170></D></RSAKeyValue>
a.ppk PuTTY-User-Key-File-3: ssh-ed25519⏎Private-Lines: 1⏎<b48>⏎Private-MAC: <h64>
a.ini password = <p18>
a.md Use `sk-ant-api03-<w93>AA` for now.
Dockerfile ENV API_TOKEN <a32>
package-lock.json "resolved": "https://ci:<a24>@npm.acme.io/a.tgz"
.env.example STRIPE=sk_live_<a24>
.env DEBUG=true
.env.production DB_PASSWORD=hunter2
.ENV.LOCAL A=1
prod.env DB_PASSWORD=correcthorse
id_rsa anything
store.p12 anything
credentials.json {"user": "app", "pin": "1"}
.aws/credentials [default]⏎aws_access_key_id = abc
.netrc machine acme.io login me password swordfish
.pgpass db:5432:app:app:swordfish
.kube/config users:⏎- user:⏎    token: abcdef.0a1b
terraform.tfstate {"version": 4}
.npmrc //registry.acme.io/:_authToken=<h8>-<h4>-<h4>-<h4>-<h12>
.pypirc [pypi]⏎password = swordfish
a.cpp const char *Config::api_secret = "<c32>";
appsettings.json {"Jwt:Secret": "<c32>"}
shop.examples.json {"Token": "ghp_<c36>"}
a.sh docker login -u ci --password <a14> registry.acme.io
a.sh docker login -u ci -p <a14>
a.sh redis-cli -h cache -a <a16> ping
a.py api_token = "linux-agent-<h40>"
a.sh sqlcmd -S db -U sa -P 'Walnut<d4>x'
a.sh gh secret set DEPLOY --body <a24>
a.sh curl -X POST https://acme.io \⏎  -u app:<a24>
a.sh openssl rsa -in a.key -passin pass:<a16>
a.sh sqlplus -s scott/<a14>@orcl
a.java "jdbc:oracle:thin:scott/Walnut<d4>x@db:1521:orcl"
a.py requests.get(url, auth=("svc", "<a16>"))
a.py HTTPBasicAuth(user, '<p16>')
a.cs new NetworkCredential("svc", "<a16>");
a.ps1 $p = ConvertTo-SecureString "<p16>" -AsPlainText -Force
a.ps1 ConvertTo-SecureString -AsPlainText -Force -String '<a16>'
redis.conf requirepass <a14>
a.sql ALTER USER 'app'@'%' IDENTIFIED WITH mysql_native_password BY '<a14>';
a.json {"args": [⏎  "--api-key",⏎  "<a32>"⏎]}
a.yml args:⏎  - --token⏎  - <a32>
a.py API_KEY = "<h8>-<h4>-<h4>-<h4>-<h12>"
a.yml client_secret: <h8>-<h4>-<h4>-<h4>-<h12>
a.py weather_key = "<h32>"
a.sh AZURE_DEVOPS_PAT=<a52>
a.py refresh_token = "<w900>"
Makefile API_TOKEN ::= <a32>
a.cs "Server=db;Database=shop;User Id=sa;Password=Walnut<d4>x;"
a.yml url: postgres://app:Walnut<d4>x@db/app
a.log ␛[32mghp_<c36>␛[0m
a.log \033[1;32mghp_<c36>
a.log ␛[1mapi_key␛[0m=␛[32m<a32>␛[0m
a.md **Password:** <a16>
a.md - **API key**: `<h32>`
a.md | API key | `<a32>` |
a.md | User | Password |⏎|---|---|⏎| ann | - |⏎| bob | <a16> |
a.yml apiVersion: v1⏎data:⏎  signer: V2FsbnV0MjAzMXg=⏎kind: Secret
a.yml kind: Secret⏎metadata:⏎  name: a⏎stringData:⏎  pin: "Walnut<d4>x"
a.txt https://acme.blob.core.windows.net/a?sv=2022-11-02&sp=r&sig=<a20>%2B<a22>%3D
a.sh curl -H 'Cookie: theme=dark; sessionid=<a32>' https://acme.io
a.txt Set-Cookie: JSESSIONID=<h32>; Path=/
a.json {"body": "\u0022ghp_<c36>\u0022"}
a.html &quot;apiSecret&quot;:&quot;<a32>&quot;
a.txt next=%7B%22client_secret%22%3A%22<a32>%22%7D
a.js const mnemonic = "orbit<a0> velvet canyon hazard lemon spider<a0> trophy anchor meadow pilot ribbon socket";
a.txt KEY<h32>_<a22>
a.txt 00D<a12>!AQ<w90>
a.txt packagist_ort_<h68>
a.py password = os.environ.get("DB_PASSWORD") or "<a14>"
a.py login(password="Tangerine#<d1>")
a.py smtp.login("ann@acme.io", "qzvk<a0>jwhx<a0>bpfm<a0>ydgq")
a.ps1 Connect-Server -User ann -Password Walnut<d1>!
a.bat PsExec.exe \\db -u ann -p <a14> cmd
a.c #define password "<a12>"
a.c setopt(handle, OPT_KEYPASSWD, "<a24>");
a.txt id:ann pw:<a14>
a.sh curl --user ann:'<a16>' https://acme.io
a.ini secret=<a14>
a.py keys = {"deepgram": "<h40>"}
a.py weather_api = "<h32>"
a.py api_key = """<a32>"""
a.sh curl --oauth2-bearer <a32> https://acme.io
a.sh MYSQLPASS=<a20>
a.sh mvn verify -Dsonar.login=<h40>
a.xml <Pass encoding="base64"><a24></Pass>
a.js new Provider("https://mainnet.infura.io/v3/<h32>")
"#;

const HARMLESS: &str = r#"
a.py password = os.environ["DB_PASSWORD"]
a.py password = get_password_from_vault2(name)
a.py api_key = "your-api-key-goes-here"
a.py api_key = "<YOUR_API_KEY_0001>"
a.py token = "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
a.py token = "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
a.py token = "abcdefghijklmnopqrstuvwxyz0123456789"
a.py token = "0123456789abcdef0123456789abcdef"
a.py password = "changeme123"
a.py password = "test-password-123"
a.py password = "Password123!"
a.py secret = "my-super-secret-key-for-tests"
a.py key = "AKIAIOSFODNN7EXAMPLE"
a.py secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
a.py value = "ghp_<a36>"
a.py password_hash = "<h64>"
a.py password = "$2b$12$<a53>"
a.py password = "$argon2id$v=19$m=65536,t=3,p=4$<a22>$<a43>"
a.py password = "pbkdf2_sha256$600000$<a22>$<b43>="
a.py token = "<h8>-<h4>-<h4>-<h4>-<h12>"
a.py cache_key = "<a32>"
a.py key = "<h32>"
a.log Cache restored from key: Linux-photon-0.51.2-<h40>
a.log Cache hit for restore-key: golangci-lint.cache-macOS-2934-<h40>
a.py next_page_token = "<a32>"
a.py secret_name = "prod/db/<a12>"
a.py secret = "projects/acme-41/secrets/db/versions/3"
a.py token_url = "https://acme.io/oauth2/<a20>"
a.py public_key = "<b43>="
a.py tokenizer = "bert-base-<a12>"
a.py author = "<a20>"
a.py should_pass("WinDLL('_sqlite3.dll',winmode=0)")
a.py url = f"postgres://{user}:{password}@{host}/db"
a.py url = "postgres://%s:%s@db.acme.io/db" % login
a.py if line == "-----BEGIN RSA PRIVATE KEY-----":
a.py pem = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC<b20>...\n-----END PRIVATE KEY-----"
a.rs pub const STATUS_WRONG_PASSWORD: NTSTATUS = 0xC000006A_u32 as _;
a.rs let token = TokenKind::Utf8StringLiteral2;
a.js const apiKey = config.services.s3.apiKeyV2;
a.js f("Unknown token ",l=(u.x9||Q)(0,"a"));g("Bad password: "+e.q1(Z,7)+"!")
a.js const key = "pk_live_<a24>";
a.js const apiKey = "phc_<a43>";
a.js const config = { apiKey: "AIza<w35>", authDomain: "acme.firebaseapp.com" };
a.js const dsn = "https://<h32>@o1.ingest.sentry.io/42";
a.js headers.Authorization = `Bearer ${token}`;
a.js const token = "0x<h40>";
a.yml password: ${{ secrets.DB_PASSWORD_V2 }}
a.yml password: "{{ vault_db_password2 }}"
a.yml password: ENC[AES256_GCM,data:<b20>,iv:<b43>=,tag:<b22>==,type:str]
a.yml password: AgB<b700>
a.yml password: cGFzc3dvcmQxMjM=
a.yml url: postgres://postgres:postgres@localhost:5432/app
a.yml url: postgres://user:password@db.acme.io/app
a.yml url: mysql://app:${DB_PASSWORD}@db.acme.io/app
a.yml uses: acme/auth@<h40>
a.yml image: acme/token-service:<h40>
a.yml image: registry.acme.io/auth:<h40>
a.md Authorization: Basic dXNlcjpwYXNzd29yZA==
a.md Authorization: Bearer YOUR_ACCESS_TOKEN
a.md A password: something that only you know.
a.txt ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI<b43> me@host
a.pem -----BEGIN CERTIFICATE-----⏎MIID<b60>⏎<b64>⏎-----END CERTIFICATE-----
a.pem -----BEGIN PUBLIC KEY-----⏎MIIB<b60>⏎<b64>⏎-----END PUBLIC KEY-----
a.json {"kty": "EC", "crv": "P-256", "x": "<w43>", "y": "<w43>"}
a.json {"src/auth": "<h64>", "jsonwebtoken": "sha512-<b86>=="}
a.ipynb {"image/png": "iVBORw0KGgo<b200>/EAA<a120>+<b200>"}
yarn.lock auth-token: <a40>
.env.example API_KEY=⏎DB_PASSWORD=changeme
.env.test DB_PASSWORD=postgres
.env # nothing yet⏎API_KEY=
.env.production NEXT_PUBLIC_URL=https://acme.io
.env DOTENV_PUBLIC_KEY="03<h64>"⏎API_KEY="encrypted:<b100>"
.env.enc <b100>
id_rsa.pub ssh-rsa AAAAB3NzaC1yc2E<b300>
credentials.example.json {"password": "swordfish"}
.npmrc //registry.acme.io/:_authToken=${NPM_TOKEN}⏎save-exact=true
.kube/config users:⏎- user:⏎    exec: {command: aws}
truststore.jks anything
a.py types = {"AWS::IAM::AccessKey": "<h16>"}
a.json {"SecretId": "arn:aws:secretsmanager:eu-west-1:210987654321:secret:shop-db-<c16>"}
a.js fail(new Error("Bad token: "+s),{code:4711,retry:x9});go("next")
a.py KMS_KEY = 'fs.s3.cse.kms.keyId'
shop.examples.json {"ClientSecret": "<c40>"}
a.py token = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"
a.md curl -H "Authorization: Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.payload.signature"
a.json {"accessToken": "sso:eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0.eyJzdWIiOiJ0ZXN0In0."}
a.md Set API_KEY=sk_live_abc123xyz456789...
a.js const VAPID_KEY = "BE<w84>A";
a.ini signingkey = 3AA5C34371567BD2
Dockerfile ENV GPG_KEY=<h40>
a.py password = "y0ur_s3cr3t_p4ssw0rd"
a.py api_key = "s3cr3t-t0k3n-v4lu3"
a.sh SSH_AUTH_SOCK=/tmp/ssh-<a12>/agent.<d5>
a.md ![](https://codecov.io/gh/acme/a/graph/badge.svg?token=<a20>)
a.md Then pass `cmd.OutOrStdout()` to it.
a.py HEX_PAT = "[0-9A-Fa-f]{1,4}"
a.json {"ClientToken": "<h8>-<h4>-<h4>-<h4>-<h12>"}
a.py url = "https://user:p%40ssword@acme.io"
a.md Our public key: <a32>
a.md | Name | Token |⏎|---|---|⏎| primary | `color.brand.500` |
a.yml kind: Secret⏎data:⏎  username: c2hvcC1hcHA=⏎  password: {{ .Values.password }}
a.yml kind: Secret⏎---⏎kind: ConfigMap⏎data:⏎  mode: Walnut2031x
a.yml kind: SecretStore⏎data:⏎  mode: Walnut2031x
a.js const mnemonic = "test test test test test test test test test test test junk";
a.md Seed phrase: write the words down and keep them far away from any camera
a.py requests.get(url, auth=("user", "password123"))
a.sh redis-cli -a "$REDIS_PASSWORD" ping; ls -a <a20>
fstab # <options> <dump> <pass>⏎⏎UUID=<h8>-<h4>-<h4>-<h4>-<h12> / ext4 rw 0 1
a.js client.write('Sec-WebSocket-Key: <a22>==')
a.txt Cookie: SID=<h16>
a.js docsearch({ apiKey: '<h32>', indexName: 'shop' })
a.py url = 'http://user:pass%23pass@complex.url.com/path'
a.html <html data-form-token="<a22>">
a.rb env['HTTP_AUTHORIZATION'] = 'Bearer aXJyZXBsYWNlYWJsZQ=='
a.py token = r"[-!#$%&'*+.^_|~0-9a-zA-Z]+"
a.txt Cookie: csrftoken=<a32>; theme=dark
a.json {"session_id": "<h8>-<h4>-<h4>-<h4>-<h12>"}
a.py password = "internationalise"
a.php $options[CURLOPT_USERPWD] = "$value[0]:$value[1]";
a.py NAMES = "pw=|PW=|pwd=|Pwd=|x9"
a.py password_field = login(password="ann@acme.io")
a.py weather_api = "https://acme.io/v2/forecast"
a.py models = {"mistral": "mistral-large-2411-instruct"}
a.c report(BAD_TOKEN, "unexpected_end_of_input_2");
"#;

/// The files whose scan does not go as expected.
fn surprises(files: &[(String, impl AsRef<[u8]>)], are_secret: bool) -> Vec<String> {
    let sandbox = Sandbox::without_git();
    files.iter().for_each(|(path, content)| drop(sandbox.write(path, content)));
    let found = places(&scan(&sandbox, &["--format", "json", "."]).json());
    let is_found = |path: &str| found.iter().any(|place| place.starts_with(&format!("{path}:")));
    let wrong = files.iter().filter(|(path, _)| is_found(path) != are_secret);
    wrong
        .map(|(path, content)| format!("{path} {:.300}", String::from_utf8_lossy(content.as_ref())))
        .collect()
}

fn check(cases: &str, are_secret: bool) {
    let rng = &mut Rng::with_seed(4);
    let case = |(n, line): (usize, &str)| {
        let (name, text) = line.split_once(' ').unwrap();
        (format!("{n}/{name}"), fill(text, rng).replace('⏎', "\n").replace('␛', "\x1b") + "\n")
    };
    let wrong = surprises(&cases.trim().lines().enumerate().map(case).collect::<Vec<_>>(), are_secret);
    assert!(wrong.is_empty(), "{}", wrong.concat());
}

#[test]
fn finds_secrets_as_people_write_them() {
    check(SECRETS, true);
}

#[test]
fn passes_what_only_looks_like_a_secret() {
    check(HARMLESS, false);
}

#[test]
fn finds_nearly_every_generated_secret() {
    let files = corpus(&mut Rng::with_seed(5));
    let missed = surprises(&files, true);
    assert!(missed.len() * 100 <= files.len(), "of {}: {}", files.len(), missed.concat());
}

#[test]
fn finds_a_private_key_in_every_wrapping() {
    let key = private_key("RSA PRIVATE KEY", &mut Rng::with_seed(6));
    let lines = |each: fn(&str) -> String| key.lines().map(each).collect::<String>();
    let encoded = STANDARD.encode(&key);
    let forms = [
        key.replace('\n', " ").into_bytes(),
        key.replace('\n', "").into_bytes(),
        key.replace('\n', "\\\\n").replace('/', "\\/").into_bytes(),
        key.replacen('\n', "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1).into_bytes(),
        lines(|line| format!("        \"{line}\\n\" +\r\n")).into_bytes(),
        lines(|line| format!("# {line}\n")).into_bytes(),
        encoded.as_bytes().chunks(76).collect::<Vec<_>>().join(&b'\n'),
        encoded.into_bytes(),
        [&[0x30, 0x2E, 2, 1, 0, 0x30, 5, 6, 3, 0x2B, 0x65, 0x70, 4, 0x22, 4, 0x20][..], &[7; 32]].concat(),
    ];
    let files: Vec<_> = forms.into_iter().enumerate().map(|(n, form)| (format!("{n}.txt"), form)).collect();
    assert_eq!(surprises(&files, true), [""; 0]);
}

#[test]
fn finds_a_key_in_hexadecimal_and_percent_encoding() {
    let each = |write: fn(u8) -> String| leak(1).bytes().map(write).collect::<String>();
    let hex = each(|byte| format!("{byte:02x}"));
    let forms = [format!("0x{hex}"), hex.to_uppercase(), hex, each(|byte| format!("%{byte:02X}"))];
    let files: Vec<_> = forms.into_iter().enumerate().map(|(n, form)| (format!("{n}.txt"), form)).collect();
    assert_eq!(surprises(&files, true), [""; 0]);
}

#[test]
fn a_file_gives_the_same_finding_however_it_is_saved() {
    let text = format!("# café\n\n{}", leak(1));
    let wide = |unit: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let forms = [
        text.clone().into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.replace('é', "\0").into_bytes(),
        text.chars().map(|c| c as u8).collect(),
        wide(u16::to_le_bytes, &format!("\u{feff}{text}")),
        wide(u16::to_be_bytes, &format!("\u{feff}{text}")),
    ];
    let sandbox = Sandbox::without_git();
    let findings = forms.map(|form| {
        sandbox.write("a.py", form);
        scan(&sandbox, &["--format", "json", "a.py"]).json()["findings"].clone()
    });
    assert_eq!(findings[0][0]["line"], 3);
    assert!(findings.iter().all(|found| *found == findings[0]), "{findings:#?}");
}

#[test]
fn a_very_long_line_gives_a_short_excerpt_without_any_secret() {
    let sandbox = Sandbox::without_git();
    let (first, second) = (leak(1), leak(2));
    sandbox
        .write("a.js", format!("{}{};password='swordfish';{second}", "f(1);".repeat(400_000), first.trim()));
    let ran = scan(&sandbox, &["a.js"]);
    assert!(ran.stdout.len() < 500 && ran.stdout.matches("a.js:1: aws-access-key").count() == 2, "{ran:?}");
    assert!(
        [&first[22..32], &second[22..32], "swordfish"].iter().all(|part| !ran.stdout.contains(part)),
        "{ran:?}"
    );
}
