//! Formats with a prefix or another mark of their own.

use super::Marked;
use crate::proof::Proof;

macro_rules! marked {
    (@proof) => { Proof::Shape };
    (@proof $proof:ident) => { Proof::$proof };
    ($($id:literal = $shapes:literal $(, $proof:ident)?;)*) => {
        pub const MARKED: &[Marked] = &[$(Marked { id: $id, shapes: $shapes, proof: marked!(@proof $($proof)?) }),*];
    };
}

marked! {
    // Clouds and hosting
    "aws-access-key" = "AKIA{upper 16}|ASIA{upper 16}|ABIA{upper 16}|ACCA{upper 16}";
    "aws-bedrock-key" = "ABSK{base64 100-280}|bedrock-api-key-{base64 100-2000}";
    "aws-appsync-key" = "da2-{lower 26}";
    "aws-session-token" = "IQoJb3JpZ2luX2Vj{base64 100-2000}|FwoGZXIvYXdz{base64 100-2000}";
    "amazon-mws-token" = "amzn.mws.{url 36}";
    "alibaba-access-key" = "LTAI{alnum 12-20}";
    "tencent-secret-id" = "AKID{alnum 32}";
    "yandex-cloud-key" = "AQVN{url 35-38}", Mixed;
    "google-api-key" = "AIza{url 35}", OutsideFirebase;
    "google-auth-key" = "AQ.Ab{url 40-80}", Mixed;
    "google-oauth-secret" = "GOCSPX-{url 28}";
    "google-access-token" = "ya29.{any 40-2000}";
    "google-refresh-token" = "1//0{url 40-200}", Mixed;
    "firebase-messaging-key" = "{url 11}:APA91b{url 134}";
    "azure-storage-key" = "AccountKey={base64 86-88}|{base64 76}+ASt{base64 8}";
    "azure-shared-access-key" = "SharedAccessKey={base64 43-44}|{base64 33}+ASb{base64 6}=|{base64 33}+AEh{base64 6}=|{base64 33}+ARm{base64 6}=|{base64 33}AIoT{base64 6}=";
    "azure-client-secret" = "{any 3}8Q~{any 31-34}|{any 3}7Q~{any 31-34}|{any 3}9Q~{any 31-34}";
    "azure-service-key" = "{alnum 52}JQQJ9{alnum 27}|{alnum 52}JQQJ9{alnum 29}==";
    "azure-cosmos-key" = "{base64 76}ACDb{base64 6}==";
    "azure-function-key" = "{url 44}AzFu{url 6}==";
    "azure-redis-key" = "{base64 33}AzCa{base64 6}=";
    "azure-registry-key" = "{base64 42}+ACR{base64 6}";
    "azure-search-key" = "{alnum 42}AzSe{alnum 6}";
    "digitalocean-token" = "dop_v1_{hex 64}|doo_v1_{hex 64}|dor_v1_{hex 64}";
    "cloudflare-token" = "cfut_{alnum 40-56}|cfat_{alnum 40-56}|cfk_{alnum 40-56}";
    "cloudflare-origin-key" = "v1.0-{hex 24}-{hex 146}";
    "heroku-token" = "HRKU-{url 36-64}";
    "fly-token" = "fo1_{url 43}|fm2_{base64 100-2000}|fm1r_{base64 100-2000}";
    "netlify-token" = "nfp_{alnum 36}|nfc_{alnum 36}|nfo_{alnum 36}";
    "vercel-token" = "vcp_{alnum 24-64}|vck_{alnum 24-64}|vci_{alnum 56}|vca_{alnum 56}|vcr_{alnum 56}|vercel_blob_rw_{url 40-60}";
    "render-key" = "rnd_{alnum 28-32}", Mixed;
    "deno-deploy-token" = "ddp_{alnum 36-40}|ddo_{alnum 36-40}";
    "scalingo-token" = "tk-us-{url 48}";
    "openshift-token" = "sha256~{url 43}";
    "tailscale-key" = "tskey-{lower 3-7}-{alnum 10-20}-{alnum 16-64}";
    "terraform-cloud-token" = "{alnum 14}.atlasv1.{url 60-70}";
    "pulumi-token" = "pul-{hex 40}";
    "akamai-token" = "akab-{lower 16}-{lower 16}";
    "elastic-cloud-key" = "essu_{any 60-400}";
    "yandex-oauth-token" = "y0_{url 50-60}", Mixed;
    "volcengine-access-key" = "AKLT{alnum 43-44}";
    "defined-networking-key" = "dnkey-{upper 26}-{upper 52}";
    "e2b-key" = "e2b_{hex 40}";
    "nats-seed" = "SUA{upper 55}|SAA{upper 55}|SOA{upper 55}";

    // Secret stores and identity
    "vault-token" = "hvs.{url 24-200}|hvb.{url 100-400}|hvr.{url 24-200}";
    "doppler-token" = "dp.{lower 2-5}.{alnum 40-44}|dp.st.{url 2-35}.{alnum 40-44}";
    "1password-service-token" = "ops_eyJ{any 100-2000}";
    "1password-secret-key" = "A3-{upper 6}-{upper 6}-{upper 5}-{upper 5}-{upper 5}-{upper 5}|A3-{upper 6}-{upper 11}-{upper 5}-{upper 5}-{upper 5}";
    "age-secret-key" = "AGE-SECRET-KEY-1{upper 58}";
    "ory-key" = "ory_pat_{alnum 32}|ory_wak_{alnum 32}|ory_st_{alnum 32}";
    "infisical-token" = "st.{url 24-36}.{hex 32}.{hex 32}";
    "authress-key" = "sc_{alnum 5-30}.{alnum 4-6}.acc{url 10-33}.{any 30-120}";
    "json-web-token" = "eyJ{url 10-600}.eyJ{url 8-6000}.{url 20-1400}", Jwt;
    "private-key" = "MII{base64 3}IBADANBgkqhkiG9w0BAQEFAAS{base64 200-9000}|MII{base64 3}IBAAK{base64 200-9000}|MIGHAgEAMBMGByqGSM49{base64 100-200}|MHcCAQEEI{base64 100-200}|MC4CAQAwBQYDK2VwBCIEI{base64 43}|b3BlbnNzaC1rZXktdjE{base64 200-9000}";

    // Code hosts and builds
    "zuplo-key" = "zpka_{hex 32}_{hex 8}";
    "coderabbit-key" = "cr-{hex 58}";
    "ionic-token" = "ion_{alnum 42}", Mixed;
    "dependency-track-key" = "odt_{alnum 32-40}|odt_{alnum 8}_{alnum 32}", Mixed;
    "github-token" = "ghp_{alnum 36}", Crc32Base62;
    "github-oauth-token" = "gho_{alnum 36}", Crc32Base62;
    "github-app-token" = "ghu_{alnum 36}|ghs_{alnum 36}", Crc32Base62;
    "github-installation-token" = "ghs_{alnum 1-24}_eyJ{url 10-600}.{url 20-2000}.{url 20-1400}";
    "github-refresh-token" = "ghr_{alnum 36-76}";
    "github-fine-grained-token" = "github_pat_{url 82}";
    "gitlab-token" = "glpat-{url 27-300}.{lower 2}.{lower 9}|glpat-{url 27-300}.{lower 9}|glpat-{url 20-300}";
    "gitlab-deploy-token" = "gldt-{url 20-64}";
    "gitlab-runner-token" = "glrt-{url 27-300}.{lower 2}.{lower 9}|glrt-{url 27-300}.{lower 9}|glrt-{url 20-300}|glrtr-{url 27-300}.{lower 2}.{lower 9}|glrtr-{url 20-300}|GR1348941{url 20}";
    "gitlab-trigger-token" = "glptt-{url 20-64}";
    "gitlab-job-token" = "glcbt-eyJ{url 10-600}.{url 20-6000}.{url 20-1400}|glcbt-{url 20-300}";
    "gitlab-oauth-secret" = "gloas-{url 64}";
    "gitlab-agent-token" = "glagent-{url 50-300}";
    "gitlab-service-token" = "glft-{url 20-64}|glimt-{url 25}|glsoat-{url 20}|glffct-{url 20}|glwt-{url 27-300}.{lower 2}.{lower 9}|glwt-{url 20-300}";
    "bitbucket-password" = "ATBB{alnum 24-40}|BBDC-{base64 40-50}";
    "atlassian-token" = "ATATT3{any 100-250}|ATCTT3{any 100-250}";
    "azure-devops-token" = "{alnum 76}AZDO{alnum 4}";
    "sourcegraph-token" = "sgp_{hex 40}|sgp_{hex 16}_{hex 40}|sgp_local_{hex 40}|slk_{hex 64}";
    "circleci-token" = "CCIPAT_{alnum 22}_{hex 40}|CCIPRJ_{alnum 22}_{hex 40}";
    "buildkite-token" = "bkua_{lower 40-53}|bkct_{any 40-120}|bkaa_{any 40-120}|bkar_{any 40-120}|bkaj_{any 100-1000}|bkpt_{any 100-400}|bkpat_{any 40-120}|bkps_{any 40-120}";
    "harness-token" = "pat.{url 22}.{hex 24}.{alnum 20}|sat.{url 22}.{hex 24}.{alnum 20}";
    "octopus-key" = "API-{upper 26-32}";
    "sonar-token" = "squ_{hex 40}|sqp_{hex 40}|sqa_{hex 40}|sonar.login={hex 40}";
    "infracost-key" = "ico-{alnum 32}", Mixed;
    "prefect-key" = "pnu_{alnum 36}|pnb_{alnum 36}";
    "trigger-dev-key" = "tr_prod_{alnum 20-24}|tr_dev_{alnum 20-24}|tr_pat_{lower 40}";
    "inngest-key" = "signkey-{lower 4-10}-{hex 64}";
    "cursor-key" = "key_{hex 64}|crsr_{hex 64}";

    // Package registries
    "npm-token" = "npm_{alnum 36}", Crc32Base62;
    "pypi-token" = "pypi-AgE{url 50-4000}";
    "rubygems-key" = "rubygems_{hex 48}";
    "crates-io-token" = "cio{alnum 32}|cio_tp_{alnum 32}", Mixed;
    "nuget-key" = "oy2{lower 43}";
    "docker-hub-token" = "dckr_pat_{url 27-36}|dckr_oat_{url 27-36}";
    "docker-swarm-token" = "SWMTKN-1-{lower 48-50}-{lower 24-25}|SWMKEY-1-{base64 43}";
    "artifactory-token" = "AKCp{alnum 69}|cmVmdGtu{alnum 56}";
    "clojars-token" = "CLOJARS_{lower 60}";
    "jsr-token" = "jsrp_{alnum 35}|jsrd_{alnum 35}";
    "packagist-token" = "packagist_{lower 3}_{hex 68}";

    // AI providers
    "friendli-token" = "flp_{alnum 46}", Mixed;
    "coze-token" = "pat_{alnum 64}", Mixed;
    "openai-key" = "sk-proj-{url 40-240}|sk-svcacct-{url 40-240}|sk-admin-{url 40-240}|sk-None-{url 40-240}|sk-{alnum 48}";
    "anthropic-key" = "sk-ant-{lower 3-7}-{url 32-200}";
    "openrouter-key" = "sk-or-v1-{hex 64}";
    "deepseek-key" = "sk-{hex 32}";
    "hugging-face-token" = "hf_{alnum 34-40}|api_org_{alnum 34}";
    "groq-key" = "gsk_{alnum 48-56}";
    "xai-key" = "xai-{alnum 80}";
    "perplexity-key" = "pplx-{alnum 48}";
    "replicate-token" = "r8_{alnum 37-40}";
    "cerebras-key" = "csk-{lower 48}";
    "fireworks-key" = "fw_{alnum 22-24}", Mixed;
    "together-key" = "tgp_v1_{url 43}";
    "nvidia-key" = "nvapi-{url 60-70}";
    "anyscale-key" = "esecret_{lower 26}";
    "elevenlabs-key" = "sk_{hex 48}";
    "pinecone-key" = "pcsk_{alnum 5-6}_{alnum 60-70}";
    "langsmith-key" = "lsv2_pt_{hex 32}_{hex 10}|lsv2_sk_{hex 32}_{hex 10}";
    "langfuse-key" = "sk-lf-{url 36}";
    "llama-cloud-key" = "llx-{url 48}";
    "tavily-key" = "tvly-{alnum 32}|tvly-dev-{alnum 32}|tvly-prod-{alnum 32}";
    "firecrawl-key" = "fc-{hex 32}";
    "jina-key" = "jina_{url 60}";
    "voyage-key" = "pa-{url 43}", Mixed;
    "runpod-key" = "rpa_{alnum 46}";
    "runway-key" = "key_{hex 128}";
    "retell-key" = "key_{hex 28}";
    "scale-key" = "live_{hex 32}|live_auth_{hex 32}";
    "devin-token" = "cog_{lower 52}|apk_user_{base64 80-200}|apk_b3Jn{base64 60-200}";
    "wandb-key" = "wandb_v1_{url 70-80}";

    // Payments and commerce
    "stripe-secret-key" = "sk_live_{alnum 20-247}|sk_test_{alnum 20-247}|sk_org_live_{alnum 20-247}|sk_org_test_{alnum 20-247}";
    "stripe-restricted-key" = "rk_live_{alnum 20-247}|rk_test_{alnum 20-247}";
    "webhook-signing-secret" = "whsec_{base64 32-64}";
    "square-token" = "sq0atp-{url 22}|EAAA{url 60}", Mixed;
    "square-secret" = "sq0csp-{url 43}";
    "braintree-token" = "access_token$production${lower 16}${hex 32}";
    "paddle-key" = "pdl_live_apikey_{url 50-60}|pdl_sdbx_apikey_{url 50-60}";
    "plaid-token" = "access-production-{url 36}|access-development-{url 36}";
    "flutterwave-key" = "FLWSECK-{hex 32}-X|FLWSECK_TEST-{hex 32}-X";
    "mercado-pago-token" = "APP_USR-{digit 10-18}-{digit 6}-{hex 32}-{digit 6-12}";
    "shopify-token" = "shpat_{hex 32}|shpca_{hex 32}|shppa_{hex 32}|shpua_{hex 32}|shprt_{hex 32}";
    "shopify-secret" = "shpss_{hex 32}";
    "woocommerce-secret" = "cs_{hex 40}";
    "easypost-key" = "EZAK{alnum 54}|EZTK{alnum 54}";
    "shippo-token" = "shippo_live_{hex 40}|shippo_test_{hex 40}";
    "duffel-token" = "duffel_live_{url 43}|duffel_test_{url 43}";
    "gocardless-token" = "live_{url 40}|sandbox_{url 40}", Mixed;
    "xendit-key" = "xnd_production_{alnum 30-90}|xnd_development_{alnum 30-90}";
    "polar-token" = "polar_oat_{alnum 43}|polar_pat_{alnum 43}";
    "pagarme-key" = "ak_live_{alnum 30}";
    "klaviyo-key" = "pk_{hex 34}";

    // Wallets
    "alchemy-key" = "alchemy.com/v2/{url 32}|alchemyapi.io/v2/{url 32}", Mixed;
    "wallet-key" = "xprv{alnum 107}|yprv{alnum 107}|zprv{alnum 107}|5H{alnum 49}|5J{alnum 49}|5K{alnum 49}|Kw{alnum 50}|Kx{alnum 50}|Ky{alnum 50}|Kz{alnum 50}|L1{alnum 50}|L2{alnum 50}|L3{alnum 50}|L4{alnum 50}|L5{alnum 50}", Base58Check;
    "infura-key" = "infura.io/v3/{hex 32}|infura.io/ws/v3/{hex 32}";
    "nostr-key" = "nsec1{lower 58}";

    // Chat and social networks
    "slack-bot-token" = "xoxb-{hex 8-14}-{url 20-80}|xwfp-{url 20-200}";
    "slack-user-token" = "xoxp-{digit 8-14}-{url 20-90}|xoxc-{digit 8-14}-{url 20-120}|xoxs-{digit 1-14}-{url 20-120}|xoxa-{digit 1-14}-{url 20-120}|xoxr-{url 20-120}";
    "slack-app-token" = "xapp-{digit 1}-{upper 9-13}-{digit 10-14}-{alnum 32-64}";
    "slack-refresh-token" = "xoxe-{digit 1}-{alnum 100-200}|xoxe-{digit 10-14}-{url 40-90}|xoxe.xox{lower 1}-{digit 1}-{alnum 100-200}";
    "slack-webhook" = "hooks.slack.com/services/{alnum 8-14}/{alnum 8-14}/{alnum 20-32}|hooks.slack.com/workflows/{any 40-100}|hooks.slack.com/triggers/{any 40-100}";
    "discord-webhook" = "discord.com/api/webhooks/{digit 17-20}/{url 60-80}|discordapp.com/api/webhooks/{digit 17-20}/{url 60-80}";
    "discord-bot-token" = "MT{alnum 22-24}.{url 6}.{url 27-40}|OD{alnum 22}.{url 6}.{url 27-40}|OT{alnum 22}.{url 6}.{url 27-40}|Nz{alnum 22}.{url 6}.{url 27-40}|Nj{alnum 22}.{url 6}.{url 27-40}|NT{alnum 22}.{url 6}.{url 27-40}|ND{alnum 22}.{url 6}.{url 27-40}|Mz{alnum 22}.{url 6}.{url 27-40}|Mj{alnum 22}.{url 6}.{url 27-40}", EncodedId;
    "teams-webhook" = "webhook.office.com/webhookb2/{url 36}@{url 36}/IncomingWebhook/{hex 32}/{url 36}|outlook.office.com/webhook/{url 36}@{url 36}/IncomingWebhook/{hex 32}/{url 36}";
    "mattermost-webhook" = "/hooks/{lower 26}";
    "telegram-bot-token" = "{digit 8-10}:AA{url 32-33}";
    "twilio-key" = "SK{hex 32}";
    "meta-access-token" = "EAA{alnum 90-400}", Mixed;
    "instagram-token" = "IGQV{url 100-400}|IGAA{url 100-400}", Mixed;
    "zapier-webhook" = "hooks.zapier.com/hooks/catch/{digit 5-10}/{alnum 6-10}";
    "slack-cookie" = "xoxd-{any 40-400}";
    "telnyx-key" = "KEY{hex 32}_{alnum 22}";
    "onesignal-key" = "os_v2_app_{lower 90-120}|os_v2_org_{lower 90-120}";
    "riot-games-key" = "RGAPI-{url 36}";

    // Mail
    "sendgrid-key" = "SG.{url 22}.{url 43}";
    "mailgun-key" = "key-{hex 32}";
    "mailchimp-key" = "{hex 32}-us{digit 1-2}";
    "brevo-key" = "xkeysib-{hex 64}-{alnum 16}|xsmtpsib-{hex 64}-{alnum 16}";
    "resend-key" = "re_{alnum 8}_{alnum 24}", Mixed;
    "mailersend-token" = "mlsn.{hex 64}";

    // Databases
    "planetscale-token" = "pscale_tkn_{url 32-64}|pscale_oauth_{url 32-64}";
    "planetscale-password" = "pscale_pw_{url 32-64}";
    "supabase-token" = "sbp_{hex 40}|sbp_oauth_{hex 40}|sbp_v0_{hex 40}";
    "supabase-secret-key" = "sb_secret_{url 31-40}";
    "neon-key" = "napi_{lower 64}";
    "neon-password" = "npg_{alnum 12}";
    "databricks-token" = "dapi{hex 32}";
    "aiven-password" = "AVNS_{url 19}";
    "astra-token" = "AstraCS:{alnum 24}:{hex 64}";
    "mongodb-atlas-secret" = "mdb_sa_sk_{url 40}";
    "clickhouse-key" = "4b1d{alnum 38}", Mixed;
    "cockroach-key" = "CCDB1_{alnum 22}_{alnum 40}";
    "xata-key" = "xau_{alnum 32-34}";
    "airtable-token" = "pat{alnum 14}.{hex 64}";
    "confluent-secret" = "cflt{base64 60}", Mixed;

    // Monitoring
    "grafana-service-token" = "glsa_{alnum 32}_{hex 8}", Crc32Hex;
    "grafana-cloud-token" = "glc_{base64 32-400}", Mixed;
    "grafana-key" = "eyJrIjoi{base64 60-400}";
    "datadog-token" = "ddpat_{alnum 6-24}_{alnum 32-80}|ddsat_{alnum 6-24}_{alnum 32-80}|ddapp_{alnum 32-40}";
    "new-relic-key" = "NRAK-{upper 27}|NRAA-{hex 27}|eu01xx{hex 30}NRAL|NRII-{url 32}|NRIQ-{url 32}|{hex 32-36}NRAL|{hex 32}FFFFNRAL";
    "sentry-token" = "sntryu_{hex 64}|sntrys_{any 80-400}|sntrya_{hex 64}|sntryi_{hex 64}";
    "dynatrace-token" = "dt0c01.{upper 24}.{upper 64}";
    "honeycomb-key" = "hcaik_{lower 58}|hcxik_{lower 58}";
    "posthog-personal-key" = "phx_{url 40-60}|phs_{alnum 40-60}|pha_{alnum 40-60}|phr_{alnum 40-60}";
    "launchdarkly-key" = "sdk-{hex 8}-{hex 4}-4{hex 3}-{hex 4}-{hex 12}|api-{hex 8}-{hex 4}-4{hex 3}-{hex 4}-{hex 12}";
    "axiom-token" = "xaat-{url 36}|xapt-{url 36}";

    // Tools for work
    "teamwork-token" = "tkn.v1_{base64 71}=";
    "notion-token" = "ntn_{alnum 46}|secret_{alnum 43}";
    "linear-key" = "lin_api_{alnum 40}|lin_oauth_{alnum 40-64}";
    "figma-token" = "figd_{url 40}";
    "postman-key" = "PMAK-{hex 24}-{hex 34}|PMAT-{upper 26}";
    "hubspot-token" = "pat-na{digit 1}-{url 36}|pat-eu{digit 1}-{url 36}|pat-ap{digit 1}-{url 36}";
    "dropbox-token" = "sl.{any 130-1500}", Mixed;
    "contentful-token" = "CFPAT-{url 43}";
    "typeform-token" = "tfp_{url 40-60}", Mixed;
    "readme-key" = "rdme_{lower 70}";
    "mapbox-secret-token" = "sk.eyJ{url 40-400}.{url 22}";
    "adobe-secret" = "p8e-{url 32}";
    "frame-io-token" = "fio-u-{url 64}";
    "apify-token" = "apify_api_{alnum 36}";
    "salesforce-token" = "00D{alnum 12-15}!{any 80-200}|5Aep861{any 60-120}";
    "clickup-token" = "pk_{digit 5-10}_{upper 32}";
    "zoho-token" = "1000.{hex 32}.{hex 32}";
    "maxmind-key" = "{url 36}_mmk", Mixed;
    "intra42-secret" = "s-s4t2ud-{hex 64}|s-s4t2af-{hex 64}";
    "wakatime-key" = "waka_{url 36}";
    "adafruit-key" = "aio_{alnum 28}", Mixed;
}
