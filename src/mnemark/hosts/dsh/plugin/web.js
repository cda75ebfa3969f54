// Written by `mnemark setup`; changes will be overwritten.
// What client.js calls. Routes on `connection` are behind dsh's login; those on `webServer` would not be.

const PAGE_MS = 40_000
const headers = { 'cache-control': 'no-store' }
const failure = (status, text) => Response.json({ ok: false, text }, { status, headers })
const unavailable = answer => failure(503, answer?.error ?? 'mnemark is not running. See `mnemark status`.')

export function addRoutes({ ctx, bridge }, rollOver) {
  ctx.inject(['connection', 'agents'], web => {
    const route = (method, name, answer) => web.connection.fetch.register({
      path: `/api/mnemark/${name}`,
      methods: [method],
      requestBody: 'buffered',
      fetch: request => answer(new URL(request.url).searchParams.get('session') ?? '', request),
    })

    route('GET', 'page', async session => {
      const answer = await bridge.ask('page', { session }, PAGE_MS)
      return answer?.url ? new Response(null, { status: 302, headers: { ...headers, location: answer.url } }) : unavailable(answer)
    })

    route('GET', 'session', async session => {
      const answer = await bridge.ask('activity', { session })
      return answer?.loaded ? Response.json(answer, { headers }) : unavailable(answer)
    })

    route('POST', 'rollover', async (session, request) => {
      const agent = web.agents.get(session)
      if (!agent) return failure(404, '[not-found] No rollover: that session is not open. Use /smart-compact in it.')
      return Response.json(await rollOver(agent, request.signal), { headers })
    })
  })
}
