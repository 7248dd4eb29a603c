#include "support/secrets.h"

#include <gmock/gmock.h>

#include "support/text.h"

namespace opgate {
namespace {

TEST(Secrets, AreKnownByTheNamesThatToolsUse) {
  const std::string names =
      "GITHUB_TOKEN INPUT_GITHUB-TOKEN SYSTEM_ACCESSTOKEN ACTIONS_RUNTIME_TOKEN CI_JOB_JWT_V2 "
      "CI_REPOSITORY_URL "
      "CI_REGISTRY_PASSWORD OPGATE_WEBHOOK_URL PGPASSWORD MYSQL_PWD SSHPASS DB_PASS NEXUS_CREDS_PSW GH_PAT "
      "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AZURE_STORAGE_KEY AZURE_STORAGE_CONNECTION_STRING SENTRY_DSN "
      "WANDB_API_KEY NGC_CLI_API_KEY OPENAI_APIKEY SSH_PRIVATE_KEY DEPLOY_KEY GPG_PASSPHRASE "
      "DOCKER_AUTH_CONFIG "
      "GOOGLE_APPLICATION_CREDENTIALS KUBE_CONFIG npm_config__authToken NPM_CONFIG__AUTH sonar.token "
      "ORG_GRADLE_PROJECT_signingKey HF_TOKEN2 secretValue GH_APP_PEM ID_RSA GH_TOKENS BW_SESSION "
      "OP_SESSION_me SLACK_HOOK GCP_SERVICE_ACCOUNT_JSON";
  for (const std::string& name : split(names, ' ')) EXPECT_TRUE(is_secret_name(name)) << name;
}

TEST(Secrets, AreNotTheSettingsOfKernelsAndBuilds) {
  const std::string names =
      "PATH PWD OLDPWD LD_LIBRARY_PATH TOKENIZERS_PARALLELISM MAX_TOKENS BYTES_PER_TOKEN KEY_DIM "
      "CCACHE_CACHE_KEY "
      "GIT_CONFIG_KEY_0 GIT_AUTHOR_NAME GIT_ASKPASS SSH_AUTH_SOCK XAUTHORITY BACKWARD_PASS "
      "MLIR_PASS_PIPELINE "
      "PYTHON_KEYRING_BACKEND CUBLAS_WORKSPACE_CONFIG TORCH_CUDA_ARCH_LIST";
  for (const std::string& name : split(names, ' ')) EXPECT_FALSE(is_secret_name(name)) << name;
}

TEST(Secrets, AreFoundInsideValues) {
  using testing::ElementsAre;
  EXPECT_THAT(credentials_in("https://me:made-up@index.invalid/simple"), ElementsAre("me:made-up@"));
  EXPECT_THAT(credentials_in("https://made-up-token@forge.invalid/a.git"), ElementsAre("made-up-token@"));
  EXPECT_THAT(credentials_in("host=db;Password=made-up;port=1"), ElementsAre("made-up"));
  EXPECT_THAT(credentials_in("AUTHORIZATION: basic bWFkZS11cA=="), ElementsAre("basic bWFkZS11cA=="));
  EXPECT_THAT(credentials_in("--password made-up -v"), ElementsAre("made-up"));
  EXPECT_THAT(credentials_in(R"({"auths": {"host": {"auth": "made-up", "user": "someone"}}})"),
              ElementsAre("made-up"));
  EXPECT_THAT(credentials_in("ssh://git@forge.invalid/a.git https://forge.invalid/@a"), ElementsAre());
}

}  // namespace
}  // namespace opgate
