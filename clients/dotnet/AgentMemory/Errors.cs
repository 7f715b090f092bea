namespace AgentMemory;

/// <summary>An RFC 9457 problem. Code is stable, Errors maps fields to messages, and Status is 0 if no answer came.</summary>
public sealed record Problem(int Status, string Code, string Detail, IReadOnlyDictionary<string, string[]>? Errors = null)
{
    public TimeSpan? RetryAfter { get; init; }

    internal AgentMemoryException ToException() => Status switch
    {
        400 or 413 => new InvalidInputException(this),
        401 => new AuthenticationException(this),
        403 => new ForbiddenException(this),
        404 => new NotFoundException(this),
        409 => new ConflictException(this),
        429 => new RateLimitException(this),
        0 or 502 or 503 or 504 => new UnavailableException(this),
        _ => new AgentMemoryException(this),
    };
}

public class AgentMemoryException(Problem problem) : Exception(problem.Detail)
{
    public Problem Problem { get; } = problem;
}

public sealed class InvalidInputException(Problem problem) : AgentMemoryException(problem);
public sealed class AuthenticationException(Problem problem) : AgentMemoryException(problem);
public sealed class ForbiddenException(Problem problem) : AgentMemoryException(problem);
public sealed class NotFoundException(Problem problem) : AgentMemoryException(problem);
public sealed class ConflictException(Problem problem) : AgentMemoryException(problem);
public sealed class RateLimitException(Problem problem) : AgentMemoryException(problem);
public sealed class UnavailableException(Problem problem) : AgentMemoryException(problem);
