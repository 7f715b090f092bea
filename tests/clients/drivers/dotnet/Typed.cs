// Checked by the compiler, and never run.
using AgentMemory;

static class Typed
{
    static async Task Use(AgentMemoryClient memory, List<ConversationMessage> history, CancellationToken cancellationToken)
    {
        Remembered note = await memory.AddAsync("Tea at four", new() { UserId = "kim" }, cancellationToken);
        note = await memory.AddAsync(text: note.Text);
        AddedConversation added = await memory.AddAsync([new("user", "Hi") { Name = "Kim" }], new() { UserId = "kim" });
        added = await memory.AddAsync(history, cancellationToken: cancellationToken);
        added = await memory.AddAsync([new { role = "user", content = "Hi" }], new() { RunId = added.RunId });
        await memory.SearchAsync("And her?", new() { Messages = history, Profile = true, Exclude = added.Ids, MinRelevance = 0.3 });
    }
}
