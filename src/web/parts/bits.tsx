import type { ReactNode } from 'react';

export const Problem = ({ text }: { text?: string }) =>
  text ? (
    <p className="problem" role="alert">
      {text}
    </p>
  ) : null;

export const Empty = ({ title, children }: { title: string; children?: ReactNode }) => (
  <div className="empty">
    <strong>{title}</strong>
    {children}
  </div>
);

export const Text = ({ children }: { children: string }) => <pre className="text">{children}</pre>;

/** The keys are statuses, which give the colours. */
export const Progress = ({ counts, total }: { counts: Record<string, number>; total: number }) => (
  <span className="progress" aria-hidden="true">
    {Object.entries(counts).map(
      ([status, many]) =>
        many > 0 && <span key={status} className={status} style={{ width: `${(100 * many) / total}%` }} />,
    )}
  </span>
);
