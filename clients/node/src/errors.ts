export interface Problem {
  status?: number;
  code?: string;
  detail?: string;
  errors?: Record<string, string[]>;
}

/** `code` is stable, and `errors` maps fields to messages. `status` is 0 if no answer came. */
export class AgentMemoryError extends Error {
  readonly status: number;
  readonly code: string;
  readonly errors: Record<string, string[]>;

  constructor(readonly problem: Problem, readonly retryAfterSeconds?: number) {
    super(problem.detail);
    this.name = new.target.name;
    this.status = problem.status ?? 0;
    this.code = problem.code ?? "";
    this.errors = problem.errors ?? {};
  }
}

export class InvalidInputError extends AgentMemoryError {}
export class AuthenticationError extends AgentMemoryError {}
export class ForbiddenError extends AgentMemoryError {}
export class NotFoundError extends AgentMemoryError {}
export class ConflictError extends AgentMemoryError {}
export class RateLimitError extends AgentMemoryError {}
/** The service could not be reached, did not answer in time, or cannot serve just now. */
export class UnavailableError extends AgentMemoryError {}

const BY_STATUS: Record<number, typeof AgentMemoryError> = {
  400: InvalidInputError,
  401: AuthenticationError,
  403: ForbiddenError,
  404: NotFoundError,
  409: ConflictError,
  413: InvalidInputError,
  429: RateLimitError,
  502: UnavailableError,
  503: UnavailableError,
  504: UnavailableError,
};

export function errorFor(problem: Problem, retryAfterSeconds?: number): AgentMemoryError {
  return new (BY_STATUS[problem.status ?? 0] ?? AgentMemoryError)(problem, retryAfterSeconds);
}
