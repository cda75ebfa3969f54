// A navigation cannot carry a header, so it is made again with the token that this origin has kept.
const address = new URL(location.href)
if (localStorage.token && !address.searchParams.has('token')) {
  document.documentElement.hidden = true
  address.searchParams.set('token', localStorage.token)
  location.replace(address)
}
