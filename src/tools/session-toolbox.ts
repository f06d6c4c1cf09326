import type { ToolSpec } from '../models/model.ts';
import { messageOf } from '../protocol/errors.ts';
import type { ToolCall } from '../protocol/events.ts';
import type { Mode } from '../protocol/settings.ts';
import { parseArguments, specOf } from './arguments.ts';
import { askUserQuestion } from './ask-user-question.ts';
import { createCommandTools } from './commands/index.ts';
import { fetchPage } from './fetch-page.ts';
import { editPermission, planEdits } from './files/edit-plan.ts';
import { type EditTool, editTools } from './files/edit-tools.ts';
import { EditWriter } from './files/edit-writer.ts';
import type { FileSession } from './files/file-session.ts';
import { readFileTool } from './files/read-file.ts';
import { Reads } from './files/reads.ts';
import { describeProject } from './project/description.ts';
import { NestedInstructions } from './project/instructions.ts';
import { listFilesTool } from './search/list-files.ts';
import { searchTool } from './search/search.ts';
import { setTodos } from './set-todos.ts';
import { allow, failed, notStarted, type Tool } from './tool.ts';
import type {
  CallDescription,
  Permission,
  PreparedCalls,
  Toolbox,
  ToolOutcome,
  ToolSession,
} from './toolbox.ts';
import type { Workspace } from './workspace.ts';

type AnyTool = Tool | EditTool;

export class SessionToolbox implements Toolbox {
  readonly #workspace: Workspace;
  readonly #mcpTools: () => Promise<Tool[]>;
  readonly #files: FileSession;
  readonly #writer: EditWriter;
  readonly #commands: ReturnType<typeof createCommandTools>;
  readonly #builtIn: AnyTool[];
  readonly #builtInSpecs: ToolSpec[];
  /** As the model was last told. */
  #outside: { tools: Tool[]; specs: ToolSpec[] };

  constructor(workspace: Workspace, session: ToolSession, mcpTools: () => Promise<Tool[]>) {
    this.#workspace = workspace;
    this.#mcpTools = mcpTools;
    const instructions = new NestedInstructions(workspace);
    this.#files = { workspace, blobs: session.blobs, reads: new Reads(), instructions };
    this.#writer = new EditWriter(this.#files);
    this.#commands = createCommandTools(workspace, session);
    this.#builtIn = [
      readFileTool(this.#files),
      listFilesTool(workspace),
      searchTool(workspace),
      ...editTools(workspace),
      ...this.#commands.tools,
      fetchPage,
      askUserQuestion,
      setTodos,
    ];
    this.#builtInSpecs = this.#builtIn.map(specOf);
    this.#outside = { tools: [], specs: this.#builtInSpecs };
  }

  async specs(): Promise<ToolSpec[]> {
    const tools = await this.#mcpTools();
    const known = this.#outside.tools;
    if (tools.length !== known.length || tools.some((tool, index) => tool !== known[index]))
      this.#outside = { tools, specs: [...this.#builtInSpecs, ...tools.map(specOf)] };
    return this.#outside.specs;
  }

  async describeProject(): Promise<string> {
    return describeProject(this.#workspace);
  }

  describe(call: ToolCall): CallDescription {
    const tool = this.#find(call);
    if (!tool) return { kind: 'other', effect: 'read', title: call.name };
    const parsed = parseArguments(tool, call);
    const details = 'args' in parsed ? tool.describe(parsed.args) : { title: call.name };
    return { kind: tool.kind, effect: tool.effect, ...details };
  }

  async prepare(calls: ToolCall[]): Promise<PreparedCalls> {
    const each = (outcome: ToolOutcome) => calls.map(() => outcome);
    let prepared: PreparedCalls;
    try {
      prepared = await this.#prepare(calls);
    } catch (error) {
      return { permission: () => allow, run: async () => each(failed(messageOf(error))) };
    }
    const changes = calls.some((call) => ['edit', 'change'].includes(this.#find(call)?.effect ?? ''));
    return {
      permission: (mode) => this.#permission(prepared, changes, mode),
      async run(context) {
        if (context.signal.aborted) return each(notStarted);
        try {
          return await prepared.run(context);
        } catch (error) {
          return each(context.signal.aborted ? interrupted : failed(messageOf(error)));
        }
      },
    };
  }

  forgetReads(): void {
    this.#files.reads.clear();
    this.#files.instructions.clear();
  }

  get jobs(): Toolbox['jobs'] {
    return this.#commands.jobs;
  }

  dispose(): Promise<void> {
    return this.#commands.dispose();
  }

  async #prepare(calls: ToolCall[]): Promise<PreparedCalls> {
    const [call] = calls;
    const tool = call && this.#find(call);
    if (!call || !tool) {
      const names = this.#outside.specs.map(({ name }) => name).join(', ');
      throw new Error(`There is no tool named ${call?.name}. Use one of: ${names}.`);
    }
    if ('edit' in tool) return this.#prepareEdits(calls);
    const parsed = parseArguments(tool, call);
    if ('error' in parsed) throw new Error(parsed.error);
    const prepared = await tool.prepare(parsed.args);
    return {
      permission: (mode) => prepared.permission(mode),
      run: async (context) => [await prepared.run({ ...context, callId: call.id, blobs: this.#files.blobs })],
    };
  }

  #prepareEdits(calls: ToolCall[]): PreparedCalls {
    const edits = calls.map((call) => {
      const tool = this.#find(call);
      if (!tool || !('edit' in tool)) throw new Error('Only edits can be prepared together.');
      const parsed = parseArguments(tool, call);
      return 'error' in parsed ? parsed : tool.edit(parsed.args);
    });
    const plan = planEdits(this.#files, edits);
    return {
      permission: (mode) => editPermission(plan, mode),
      run: (context) => this.#writer.write(plan, context),
    };
  }

  #permission(prepared: PreparedCalls, changes: boolean, chosen: Mode): Permission {
    const trusted = this.#workspace.trusted();
    const mode = trusted ? chosen : 'plan';
    if (!changes || mode !== 'plan') return prepared.permission(mode);
    const cause = trusted
      ? 'the session is in plan mode'
      : 'the workspace is not trusted, so only plan mode is available';
    return {
      kind: 'forbid',
      reason: `Not run: ${cause}, which is read-only. Say what you would change instead.`,
    };
  }

  #find({ name }: ToolCall): AnyTool | undefined {
    const named = (tool: AnyTool) => tool.name === name;
    return this.#builtIn.find(named) ?? this.#outside.tools.find(named);
  }
}

const interrupted: ToolOutcome = { status: 'interrupted', text: 'Interrupted. It may have had effects.' };
