using System.Globalization;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;

namespace AgentMemory;

/// <summary>A turn of a conversation.</summary>
/// <param name="Role">"user" or "assistant". What "system", "developer" and "tool" say is not kept.</param>
/// <param name="Content">What was said.</param>
public sealed record ConversationMessage(
    string Role, [property: JsonIgnore(Condition = JsonIgnoreCondition.Never)] string? Content)
{
    static readonly string[] TextParts = ["text", "input_text", "output_text"];

    /// <summary>Who spoke, where several people do.</summary>
    public string? Name { get; init; }

    /// <summary>When it was said; by default, now.</summary>
    public DateTimeOffset? At { get; init; }

    /// <summary>Reads any object whose JSON is an OpenAI- or Anthropic-style message. Only its text is taken.</summary>
    public static ConversationMessage From(object? message)
    {
        if (message is ConversationMessage known) return known;
        if (JsonSerializer.SerializeToNode(message, JsonSerializerOptions.Web) is not JsonObject fields)
            throw new ArgumentException("A message is an object with a role and content.", nameof(message));
        var (role, type) = (Text(fields["role"]), Text(fields["type"]) ?? "");
        // The items of OpenAI's Responses API that are not messages have no role.
        if (role is "tool" or "function" || (role is null && (type == "reasoning" || type.Contains("_call")))) return new("tool", null);
        if (role is null || !(fields.ContainsKey("content") || fields.ContainsKey("tool_calls") || fields.ContainsKey("toolCalls")))
            throw new ArgumentException("A message needs a role and content.", nameof(message));
        return new(role, Said(fields["content"]))
        {
            Name = Text(fields["name"]) is { Length: > 0 } name ? name : null,
            At = Text(fields["at"]) is { } at ? Time(at) : null,
        };
    }

    static string? Said(JsonNode? content) => content switch
    {
        null => null,
        JsonArray parts => string.Join('\n', parts.Select(PartText).OfType<string>()),
        _ => Text(content) ?? throw new ArgumentException("A message's content is text, or a list of parts."),
    };

    static string? PartText(JsonNode? part)
    {
        if (part is not JsonObject fields) throw new ArgumentException("A part of a message is an object with a type.");
        if (!TextParts.Contains(Text(fields["type"]) ?? "text")) return null;
        return Text(fields["text"]) ?? throw new ArgumentException("A text part of a message needs its text.");
    }

    // The service, too, reads a time without a zone as UTC.
    static DateTimeOffset Time(string text) =>
        DateTimeOffset.Parse(text, CultureInfo.InvariantCulture, DateTimeStyles.AssumeUniversal);

    static string? Text(JsonNode? node) => node?.GetValueKind() == JsonValueKind.String ? node.Deserialize<string>() : null;
}

public static class ConversationExtensions
{
    /// <summary>Hands over a conversation of any objects that <see cref="ConversationMessage.From"/> can read.</summary>
    public static Task<AddedConversation> AddAsync<TMessage>(
        this IAgentMemory memory, IEnumerable<TMessage> messages, AddConversationOptions? options = null,
        CancellationToken cancellationToken = default) =>
        memory.AddConversationAsync(messages.Select(message => ConversationMessage.From(message)), options, cancellationToken);
}
