// Written by `mulligan install opencode`, and removed by `mulligan uninstall opencode`.
// It only carries events to Mulligan and replies back. OpenCode takes any exception for a denial, so none escapes.
import { execFile, execFileSync } from "node:child_process"

const PROGRAMS = ["INSTALLED", "mulligan-hook"]
const OFF = "Mulligan's guard is off: it could not be started. Install Mulligan, or delete its plugin."
// `opencode run` exits as soon as its session is idle: it waits for no promise, and takes no further prompt.
const HEADLESS = process.argv.includes("run")
const BRIEF = 50 // characters; such as the count of the tests that passed

export const Mulligan = async ({ client, directory }) => {
  // If both the user and the project have this plugin, only the copy that was loaded last speaks.
  const speakers = (globalThis[Symbol.for("mulligan")] ??= new Map())
  const self = Symbol()
  speakers.set(directory, self)
  const parents = new Map()
  const lastWords = new Map()
  const steps = new Map() // by session, the model's answer that is being carried out
  const thoughts = new Map() // and the reasoning in it
  const options = { cwd: directory, timeout: 900_000, maxBuffer: 1 << 24, encoding: "utf8" }
  const conversation = (session) => (parents.has(session) ? conversation(parents.get(session)) : session)

  const start = (program, input) =>
    new Promise((resolve, reject) => {
      const child = execFile(program, ["opencode"], options, (error, out) => (error ? reject(error) : resolve(out)))
      child.stdin?.on("error", () => {}).end(input)
    })

  const tell = (message) => {
    const look = message.length < BRIEF ? { variant: "info", duration: 5_000 } : { variant: "warning", duration: 30_000 }
    if (HEADLESS) console.error(message)
    else client.tui.showToast({ body: { title: "Mulligan", message, ...look } }).catch(() => {})
  }

  const ask = async (event, session, fields) => {
    if (speakers.get(directory) !== self) return {}
    const agent_id = parents.has(session) ? session : ""
    const step_id = steps.get(session)
    const payload = { hook_event_name: event, session_id: conversation(session), agent_id, step_id, cwd: directory, ...fields }
    for (const program of PROGRAMS) {
      try {
        const input = JSON.stringify(payload)
        const out = fields.final ? execFileSync(program, ["opencode"], { ...options, input }) : await start(program, input)
        const reply = JSON.parse(out)
        if (reply.systemMessage) tell(reply.systemMessage)
        if (reply.continue === false) client.session.abort({ path: { id: session } }).catch(() => {})
        return reply
      } catch {}
    }
    if (event === "prompt" || event === "stop") tell(OFF)
    return {}
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      lastWords.delete(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length || parents.has(sessionID)) return
      const reply = await ask("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      const context = reply.hookSpecificOutput?.additionalContext
      if (context) typed.at(-1).text += `\n\n${context}`
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const reply = await ask("before", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID })
      const refusal = reply.hookSpecificOutput?.permissionDecisionReason
      if (refusal) throw new Error(refusal)
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID }
      const outcome = { tool_response: result?.output, exit_code: result?.metadata?.exit, reasoning: thoughts.get(sessionID) }
      const context = (await ask("after", sessionID, { ...call, ...outcome })).hookSpecificOutput?.additionalContext
      if (context && typeof result?.output === "string") result.output += `\n\n${context}`
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      lastWords.set(sessionID, text)
    },
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID
      if (properties?.info?.parentID && type.startsWith("session.")) parents.set(properties.info.id, properties.info.parentID)
      const part = properties?.part
      if (part?.type === "step-start") {
        steps.set(part.sessionID, part.id)
        thoughts.delete(part.sessionID)
      }
      if (part?.type === "reasoning") thoughts.set(part.sessionID, part.text)
      if (type === "session.error") lastWords.set(session, null)
      // An agent that was interrupted, or lost its provider, did not ask to stop.
      if (type !== "session.idle" || parents.has(session) || lastWords.get(session) === null) return
      const { reason } = await ask("stop", session, { last_assistant_message: lastWords.get(session), final: HEADLESS })
      const body = { parts: [{ type: "text", text: reason }] }
      if (reason) await client.session.promptAsync({ path: { id: session }, body }).catch(() => tell(reason))
    },
  }
}
