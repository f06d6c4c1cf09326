// How each real agent is pointed at the scripted model, and what it calls the tools that the scenarios use.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { anthropic, gemini, responses } from './wire-formats.ts';

const codexFeatures = `apps plugins remote_plugin plugin_sharing tool_suggest api_key_model_discovery
  model_catalog_lookup daemon_auto_start daemon_updates in_app_updates shell_snapshot`.split(/\s+/);

const codexConfig = (url) => `model = "scripted"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.exporter = "none"
otel.metrics_exporter = "none"
${codexFeatures.map((name) => `features.${name} = false`).join('\n')}

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`;

/** `start` is given the installed package's folder and the model's address. `files` go in the empty home folder. */
export const agents = {
  codex: {
    package: '@agentclientprotocol/codex-acp',
    version: '2.14.1',
    wire: responses,
    steers: true,
    start: (folder, url) => ({
      program: [process.execPath, join(folder, 'dist/index.js')],
      env: { MOCK_KEY: 'dummy' },
      files: { '.codex/config.toml': codexConfig(url) },
    }),
    tools: {
      read_file: ({ path }) => ['exec_command', { cmd: `cat ${path}` }],
      // It makes edits with a patch, which it picks out of a command.
      write_file: ({ path, content }) => {
        const lines = content.trimEnd().replace(/^/gm, '+');
        const cmd = `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\nEND`;
        return ['exec_command', { cmd }];
      },
      run_command: ({ command }) => [
        'exec_command',
        { cmd: command, sandbox_permissions: 'require_escalated', justification: 'A test.' },
      ],
    },
  },
  claude: {
    package: '@agentclientprotocol/claude-agent-acp',
    version: '0.117.1',
    wire: anthropic,
    steers: true,
    resumes: true,
    start: (folder, url) => ({
      program: [process.execPath, join(folder, 'dist/index.js')],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: 'dummy',
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        // Otherwise the model must search for an MCP tool before it can call it.
        ENABLE_TOOL_SEARCH: 'false',
      },
    }),
    tools: {
      read_file: ({ path }, cwd) => ['Read', { file_path: join(cwd, path) }],
      write_file: ({ path, content }, cwd) => ['Write', { file_path: join(cwd, path), content }],
      run_command: ({ command, background }) => ['Bash', { command, run_in_background: background }],
    },
  },
  gemini: {
    package: '@google/gemini-cli',
    version: '0.72.0',
    wire: gemini,
    start: (folder, url) => ({
      program: [process.execPath, join(folder, 'bundle/gemini.js')],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy', METADATA_SERVER_DETECTION: 'none' },
      files: {
        // It starts MCP servers only in a folder that its user has trusted.
        '.gemini/trustedFolders.json': JSON.stringify({ [tmpdir()]: 'TRUST_FOLDER' }),
        '.gemini/settings.json': JSON.stringify({
          security: { auth: { selectedType: 'gemini-api-key' } },
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
          privacy: { usageStatisticsEnabled: false },
          // Its default would first ask the model which model to use.
          model: { name: 'gemini-2.5-pro' },
        }),
      },
    }),
    tools: {
      read_file: ({ path }) => ['read_file', { file_path: path }],
      write_file: ({ path, content }) => ['write_file', { file_path: path, content }],
      run_command: ({ command }) => ['run_shell_command', { command }],
    },
  },
  opencode: {
    package: 'opencode-ai',
    version: '1.19.5',
    wire: anthropic,
    start: (folder, url) => ({
      program: [join(folder, `../opencode-linux-${process.arch}/bin/opencode`)],
      env: Object.fromEntries(
        ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'].map((name) => [
          `OPENCODE_DISABLE_${name}`,
          '1',
        ]),
      ),
      files: {
        '.config/opencode/opencode.json': JSON.stringify({
          model: 'mock/first',
          enabled_providers: ['mock'],
          provider: {
            mock: {
              npm: '@ai-sdk/anthropic',
              options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
              models: { first: {}, second: {} },
            },
          },
        }),
      },
    }),
    tools: {
      read_file: ({ path }, cwd) => ['read', { filePath: join(cwd, path) }],
      write_file: ({ path, content }, cwd) => ['write', { filePath: join(cwd, path), content }],
      run_command: ({ command }) => ['bash', { command, description: 'A test' }],
    },
  },
};
