import type { Blobs } from '../../log/blobs.ts';
import type { NestedInstructions } from '../project/instructions.ts';
import type { Workspace } from '../workspace.ts';
import type { Reads } from './reads.ts';

/** What the file tools of one session share. */
export interface FileSession {
  workspace: Workspace;
  blobs: Blobs;
  reads: Reads;
  instructions: NestedInstructions;
}
