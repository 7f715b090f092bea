from tests.support import succeeded

ROTATIONS = {
    "first": [
        "user: Please rotate the TLS certificate on the gateway.",
        "assistant: I generated a new certificate with certbot.",
        "assistant: Then I uploaded the certificate to the secret store.",
        "assistant: Finally I restarted the gateway pods.",
    ],
    "second": [
        "user: The gateway's TLS cert is about to expire, can you renew it?",
        "assistant: Checked the expiry date in the dashboard.",
        "assistant: Ran certbot to issue a fresh certificate.",
        "assistant: Stored the new certificate in the secret store.",
        "assistant: Restarted the pods of the gateway.",
    ],
    "third": [
        "user: We need to replace the expiring HTTPS certificate of the gateway.",
        "assistant: Requested a certificate through certbot, then saved the cert to the secret store.",
        "assistant: Rolled the gateway pods to restart them.",
    ],
}


class Runs:
    """Drives runs as one agent does, with the workers' part done in this process."""

    def __init__(self, team, api):
        self.team, self.api = team, api

    def say(self, run, *lines, **fields):
        """Each line is "speaker: text". Gives the entries' ids."""
        turns = [dict(zip(("speaker", "text"), line.split(": ", 1), strict=True)) for line in lines]
        return [succeeded(self.api.post(f"/v1/runs/{run}/entries", **turn, **fields))["id"] for turn in turns]

    def report(self, run, **signals):
        return succeeded(self.api.post("/v1/outcomes", runId=run, **signals))

    def state(self, run):
        return succeeded(self.api.get(f"/v1/runs/{run}"))

    def request(self, run):
        assert self.api.post(f"/v1/runs/{run}/consolidate").status_code == 202

    def consolidate(self, run, *lines, **fields):
        self.say(run, *lines, **fields)
        self.request(run)
        self.team.run_jobs()
        state = self.state(run)
        assert state["status"] == "consolidated"
        return state

    def memory(self, memory_id):
        return succeeded(self.api.get(f"/v1/memories/{memory_id}"))

    def facts(self, state):
        return [self.memory(fact_id) for fact_id in state["factIds"]]

    def conflicts(self):
        return succeeded(self.api.get("/v1/conflicts"))["items"]
