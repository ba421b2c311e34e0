// Usage: node playwright.js ENDPOINT SITE. Prints what it has seen, as JSON.
import {readFile} from 'node:fs/promises';
import {chromium} from 'playwright-core';

const [endpoint, site] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const [context] = browser.contexts();
const cookiesOf = async of => (await of.cookies()).map(cookie => `${cookie.name}=${cookie.value}`).sort();
const seen = {pages: context.pages().map(page => page.url()), cookies: await cookiesOf(context)};

await context.addCookies([{name: 'by', value: 'playwright', url: site}]);
await context.grantPermissions(['geolocation'], {origin: site});
await context.addInitScript(() => (window.prepared = 'prepared'));
const page = await context.newPage();
await page.setViewportSize({width: 700, height: 500});
await page.goto(site + '/form');
await page.getByLabel('Name').fill('Ada');
await page.frameLocator('iframe').getByRole('button').click();
seen.frame = await page.frameLocator('iframe').getByRole('button').textContent();
seen.permission = await page.evaluate(async () => (await navigator.permissions.query({name: 'geolocation'})).state);
seen.picture = (await page.screenshot()).length > 0;

const [popup] = await Promise.all([page.waitForEvent('popup'), page.getByText('Pop').click()]);
await popup.waitForLoadState();
seen.popup = await popup.title();
await popup.close();

const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Save').click()]);
seen.download = await readFile(await download.path(), 'utf8');

const devtools = await context.newCDPSession(page);
seen.targets = (await devtools.send('Target.getTargets')).targetInfos.map(info => info.url);

const passing = await browser.newContext();
await (await passing.newPage()).goto(site + '/in/passer');
seen.otherCookies = await cookiesOf(passing);
await passing.close();

await browser.close();
console.log(JSON.stringify(seen));
