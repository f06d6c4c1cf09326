// Patterns match whole names in a path, in any letter case. `*` stands for any part of one name, and a
// pattern that matches a folder covers all that is in it.

const secrets = [
  '.env .env.* *.env .envrc .dev.vars',
  '*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519*',
  '.ssh .gnupg .aws .azure .kube kubeconfig .docker/config.json .git/config .git-credentials',
  '.netrc _netrc .npmrc .pypirc .pgpass .htpasswd .vault-token',
  'credentials.json credentials.toml client_secret*.json service-account*.json *.tfvars *.tfstate *.tfstate.*',
  '.secrets secrets.json secrets.yaml secrets.yml secrets.toml',
];

/** Made to be shared, although their names look like those of secrets. */
const templates = ['*.example *.sample *.template *.dist *.pub'];

const runners = [
  '.git .hg .gitmodules .husky .githooks .pre-commit-config.yaml lefthook.* .lefthook* .lintstagedrc*',
  '.vscode *.code-workspace .devcontainer .devcontainer.json .idea .envrc mise.toml .mise.toml',
  '.github/workflows .github/actions .github/hooks .gitlab-ci.yml .circleci Jenkinsfile azure-pipelines.yml',
  'package.json package.yaml pnpm-workspace.yaml .pnpmfile.* .npmrc .yarnrc* .yarn node_modules deno.json*',
  'bunfig.toml composer.json setup.py pyproject.toml tox.ini .venv venv *.pth .cargo build.rs',
  'Makefile GNUmakefile justfile .justfile Taskfile.y*ml Rakefile Gemfile *.gradle *.gradle.kts gradlew* mvnw* .mvn',
  // Editor extensions load these as code.
  'eslint.config.* .eslintrc* prettier.config.* .prettierrc* vite.config.* vitest.config.* jest.config.*',
  'playwright.config.* tailwind.config.* svelte.config.*',
  '.mcp.json .claude/settings*.json .claude/hooks .cursor .codex .gemini',
  '.bashrc .bash_profile .profile .zshrc .zshenv .zprofile .gitconfig .config LaunchAgents AppData/Roaming',
];

const matchesSecret = matcher(secrets);
const matchesTemplate = matcher(templates, '$');

export function isLikelySecret(path: string): boolean {
  return matchesSecret(path) && !matchesTemplate(path);
}

export const makesSomethingRun = matcher(runners);

function matcher(lines: string[], ending = '(?:/|$)'): (path: string) => boolean {
  const patterns = lines.join(' ').replaceAll('.', '\\.').replaceAll('*', '[^/]*').replaceAll(' ', '|');
  const expression = new RegExp(`(?:^|/)(?:${patterns})${ending}`, 'i');
  return (path) => expression.test(path) || expression.test(plainNames(path));
}

/** Windows opens `a` when given `a.`, `a ` or `a:stream`. */
function plainNames(path: string): string {
  return path.replaceAll('\\', '/').replace(/(?::[^/]*|[. ]+)(?=\/|$)/g, '');
}
