// Keys, the theme, copying, and keeping an open page current. The server draws everything.
const one = selector => document.querySelector(selector)
const all = selector => [...document.querySelectorAll(selector)]
const PULSE_MS = 4000
const TOAST_MS = 8000
const DOUBLE_CLICK_MS = 500

// The token is kept where only this port can read it, and need not stay in the address bar or the history.
if (document.documentElement.dataset.token) localStorage.token = document.documentElement.dataset.token
delete document.documentElement.dataset.token
const credentials = () => ({ 'X-Mnemark-Token': localStorage.token })
const address = new URL(location.href)
for (const name of ['token', 'done']) address.searchParams.delete(name)
history.replaceState(history.state, '', address)

// Drawing

let before = null

function remember() {
  const rows = all('[data-row]')
  before = {
    rows: one('#rows'),
    scroll: one('#rows')?.scrollTop,
    place: location.pathname,
    title: one('#detail h2')?.textContent,
    opened: all('details[id]').map(details => [details.id, details.open]),
    row: rows.indexOf(document.activeElement.closest('[data-row]')),
    focus: document.activeElement,
  }
}

function restore(source) {
  const app = one('#app')
  document.documentElement.lang = app.dataset.language
  if (!source.matches?.('[role=search]') && one('#rows') && one('#rows') !== before.rows) one('#rows').scrollTop = before.scroll
  for (const [id, open] of before.opened) document.getElementById(id)?.toggleAttribute('open', open)
  if (before.place !== location.pathname || before.title !== one('#detail h2')?.textContent) scrollTo(0, 0)
  if (source.matches?.('a[data-row]')) {
    for (const row of all('a[data-row]')) row.ariaCurrent = row === source ? 'true' : null
  }
  leaveOneTabStop()
  if (source.matches?.('a') || before.place !== location.pathname) one('.conversation .focus')?.scrollIntoView({ block: 'nearest' })
  if (!before.focus.isConnected && document.activeElement === document.body) {
    const rows = all('[data-row]')
    const next = before.row < 0 ? one('#main') : rows[Math.min(before.row, rows.length - 1)]
    next?.focus({ preventScroll: true })
  }
  if (source.matches?.('form')) one('.question [data-cancel]')?.focus()
  one('#main [role=alert]')?.scrollIntoView({ block: 'center' })
  fadeToast()
}

// The arrow keys move within a list, so that Tab can go past it.
function leaveOneTabStop() {
  const stop = one('a[data-row][aria-current]') ?? one('a[data-row]')
  for (const row of all('a[data-row]')) row.tabIndex = row === stop ? 0 : -1
}

// On a narrow screen an entry takes the list's place, and going back loads the list anew.
function listAddress() {
  const values = new URLSearchParams(location.search)
  return JSON.stringify([location.pathname, ...['project', 'q', 'layer', 'role', 'tab', 'all', 'page'].map(name => values.get(name) ?? '')])
}

function returnToPlaceInList() {
  if (one('.detail.chosen') || sessionStorage.list !== listAddress()) return
  const top = Number(sessionStorage.scroll)
  delete sessionStorage.list
  addEventListener('pageshow', () => setTimeout(() => scrollTo(0, top)))
}

function fadeToast() {
  const toast = one('.toast:not([role])')
  const fade = () => (toast.matches(':hover, :focus-within') ? setTimeout(fade, TOAST_MS) : toast.remove())
  if (toast) setTimeout(fade, TOAST_MS)
}

let lastAction = 0
document.addEventListener('htmx:before:request', ({ detail: { ctx } }) => {
  ctx.source = ctx.sourceElement
  Object.assign(ctx.request.headers, credentials())
  if (ctx.source !== document.body) lastAction += 1
  else ctx.redrawAfter = lastAction
})
document.addEventListener('htmx:before:response', event => {
  if (!event.detail.ctx.response.headers.get('content-type')?.startsWith('text/html')) {
    one('#offline').hidden = false
    event.preventDefault()
  }
})
document.addEventListener('htmx:after:request', event => {
  const { ctx } = event.detail
  // A redraw never undoes what the user did while it was on its way.
  if ('redrawAfter' in ctx && (ctx.redrawAfter !== lastAction || isBusy() || ctx.response.status !== 200)) event.preventDefault()
})
document.addEventListener('htmx:before:swap', remember)
document.addEventListener('htmx:after:swap', ({ detail: { ctx } }) => {
  restore(ctx.source)
  // A setting that was not saved must not look as if it were.
  const control = ctx.source.matches?.('.setting') && ctx.source.elements.value
  if (control?.type === 'checkbox') control.checked = ctx.response.status < 400 ? control.checked : !control.checked
  else if (control) control.ariaInvalid = ctx.response.status >= 400
  if (ctx.request.method === 'POST') pulse()
})
document.addEventListener('htmx:error', ({ detail }) => {
  if (detail.error instanceof TypeError) one('#offline').hidden = false
})

// The pulse

let timer = 0
const isBusy = () =>
  one('form.htmx-request, a.htmx-request, .switcher[open], #keys:popover-open') ||
  document.activeElement.matches('input, textarea, select') ||
  String(getSelection())

async function pulse() {
  clearTimeout(timer)
  if (document.hidden || !one('#app').dataset.pulse) return
  const [started, action] = [performance.now(), lastAction]
  try {
    const response = await fetch(one('#app').dataset.pulse, { headers: credentials() })
    one('#offline').hidden = response.status !== 401
    if (response.ok && action === lastAction) show(await response.json())
  } catch {
    one('#offline').hidden = false
  }
  clearTimeout(timer)
  // A large store is looked at less often, so that an open page stays cheap.
  timer = setTimeout(pulse, Math.max(PULSE_MS, 20 * (performance.now() - started)))
}

function show({ waiting, versions }) {
  const { section, version } = one('#app').dataset
  Object.assign(one('#badge'), { textContent: waiting, hidden: !waiting })
  if (version && version !== versions[section] && !isBusy()) redraw()
}

function redraw() {
  htmx.ajax('GET', location.pathname + location.search, { source: document.body, target: '#app', select: '#app', swap: 'outerHTML' })
}

document.addEventListener('visibilitychange', pulse)

// Clicks and keys

// By the second half of a double click, another button may have slid under the pointer.
// A double tap is not counted in `detail` everywhere, so it is known by its time and place.
let acted = null
addEventListener('click', event => {
  const isNear = acted && event.timeStamp - acted.timeStamp < DOUBLE_CLICK_MS && Math.hypot(event.x - acted.x, event.y - acted.y) < 5
  if (acted && event.detail && (event.detail > 1 || isNear)) {
    event.preventDefault()
    event.stopPropagation()
  } else acted = event.detail && event.target.closest('form button') ? event : null
}, { capture: true })

document.addEventListener('click', async ({ target }) => {
  if (!target.closest('.switcher')) one('.switcher')?.removeAttribute('open')
  target.closest('[data-dismiss]')?.closest('.toast').remove()
  if (target.closest('a[data-row]')) Object.assign(sessionStorage, { list: listAddress(), scroll: scrollY })
  if (target.closest('[data-cancel]')) redraw()
  if (target.closest('[data-discard]')) delete one('[data-editor]').dataset.unsaved
  if (target.closest('[data-theme-switch]')) switchTheme()
  document.getElementById(target.closest('[data-follow]')?.dataset.follow)?.click()
  const button = target.closest('[data-copy]')
  if (button) {
    await navigator.clipboard.writeText(button.dataset.copy)
    button.dataset.label ??= button.textContent
    button.textContent = button.dataset.done
    setTimeout(() => (button.textContent = button.dataset.label), 1500)
  }
})

function switchTheme() {
  const { dataset } = document.documentElement
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'
  const next = (dataset.theme || system) === 'dark' ? 'light' : 'dark'
  dataset.theme = next === system ? '' : next
  document.cookie = `mnemark-theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`
}

function step(by) {
  const rows = all('[data-row]')
  const from = rows.indexOf(document.activeElement.closest('[data-row]') ?? one('[data-row][aria-current]'))
  const row = rows[Math.max(0, Math.min(rows.length - 1, from + by))]
  row?.focus()
  if (row?.matches('a') && matchMedia('(min-width: 981px)').matches) row.click()
}

document.addEventListener('keydown', event => {
  const { key, target } = event
  if (event.isComposing) return
  if (event.repeat && ['Enter', 'u'].includes(key) && !target.matches('input, textarea')) return event.preventDefault()
  if (key === 'Enter' && (event.ctrlKey || event.metaKey)) return target.closest('form')?.requestSubmit()
  if (key === 'Escape') one('.switcher')?.removeAttribute('open')
  if (target.matches('input, textarea, select')) {
    if (target.id === 'q' && ['ArrowDown', 'Escape'].includes(key)) {
      event.preventDefault() // Esc would clear the search
      const next = one('[data-row]') ?? one('#main')
      next.focus()
    }
    return
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return
  const actions = {
    j: () => step(1),
    k: () => step(-1),
    ...(target.matches('a[data-row]') && { ArrowDown: () => step(1), ArrowUp: () => step(-1) }),
    u: () => one('[data-undo] button')?.click(),
    '/': () => one('#q')?.focus(),
  }
  const control = all('[data-key]').find(element => element.dataset.key === key)
  if (actions[key] || control) {
    event.preventDefault()
    control ? control.click() : actions[key]()
  }
})

document.addEventListener('input', ({ target }) => target.closest('[data-editor]')?.setAttribute('data-unsaved', ''))
addEventListener('beforeunload', event => one('[data-unsaved]') && event.preventDefault())

// Left alone, htmx starts on a timer and never hears of what was typed before then.
htmx.initialize()
if (one('#q')?.value !== one('#q')?.defaultValue) one('#q').dispatchEvent(new Event('input', { bubbles: true }))

one('[data-row][aria-current]')?.scrollIntoView({ block: 'nearest' })
one('.conversation .focus')?.scrollIntoView({ block: 'nearest' })
leaveOneTabStop()
returnToPlaceInList()
fadeToast()
pulse()
