import type { ReactNode } from 'react';
import type { RunSummary, TaskStatus } from '../types.ts';

export type AnyStatus = TaskStatus['status'] | RunSummary['status'];

const RING = <circle cx="8" cy="8" r="6.2" className="line" />;
const STRUCK = (
  <>
    {RING}
    <path d="M3.8 12.2l8.4-8.4" className="line" />
  </>
);
const PAUSED = (
  <>
    {RING}
    <path d="M6.5 5.8v4.4M9.5 5.8v4.4" className="line" />
  </>
);

/** Each has a shape of its own, so that none is told by its colour alone. */
const SHAPES: Record<AnyStatus, ReactNode> = {
  pending: <circle cx="8" cy="8" r="6.2" className="line" strokeDasharray="2 2.87" />,
  ready: RING,
  running: (
    <>
      <circle cx="8" cy="8" r="6.2" className="line" opacity=".3" />
      <path d="M8 1.8a6.2 6.2 0 0 1 6.2 6.2" className="line spinning" />
      <circle cx="8" cy="8" r="2.4" />
    </>
  ),
  waiting: (
    <>
      <rect x="2.1" y="2.1" width="11.8" height="11.8" rx="2" transform="rotate(45 8 8)" />
      <path d="M6.3 6.5a1.7 1.7 0 1 1 2.6 1.4c-.6.4-.9.6-.9 1.1M8 11.2v0" className="sign" />
    </>
  ),
  blocked: (
    <>
      <path d="M5 .8h6L15.2 5v6L11 15.2H5L.8 11V5z" />
      <path d="M8 4.5v4M8 11.3v0" className="sign" />
    </>
  ),
  failed: (
    <>
      <rect x="1.2" y="1.2" width="13.6" height="13.6" rx="2.5" />
      <path d="M5.5 5.5l5 5M10.5 5.5l-5 5" className="sign" />
    </>
  ),
  done: (
    <>
      <circle cx="8" cy="8" r="7.2" />
      <path d="M4.8 8.3l2.2 2.2 4.2-4.8" className="sign" />
    </>
  ),
  parked: PAUSED,
  stopped: PAUSED,
  skipped: STRUCK,
  cancelled: STRUCK,
};

export const Mark = ({ status }: { status: AnyStatus }) => (
  <svg className={`mark ${status}`} viewBox="0 0 16 16" role="img" aria-label={status}>
    {SHAPES[status]}
  </svg>
);

export const Status = ({ status, label = status }: { status: AnyStatus; label?: string }) => (
  <span className={`status ${status}`}>
    <span aria-hidden="true">
      <Mark status={status} />
    </span>
    {label}
  </span>
);
