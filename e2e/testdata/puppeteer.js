// Usage: node puppeteer.js ENDPOINT SITE. Prints what it has seen, as JSON.
import puppeteer from 'puppeteer-core';

const [endpoint, site] = process.argv.slice(2);
const browser = await puppeteer.connect({browserWSEndpoint: endpoint, defaultViewport: null});
const cookiesOf = async of => (await of.cookies()).map(cookie => `${cookie.name}=${cookie.value}`).sort();
const seen = {pages: (await browser.pages()).map(page => page.url()), cookies: await cookiesOf(browser)};

await browser.setCookie({name: 'by', value: 'puppeteer', domain: '127.0.0.1'});
const page = await browser.newPage();
await page.goto(site + '/form');
await page.type('input', 'Ada');
const frame = await page.waitForFrame(candidate => candidate.url().endsWith('/frame'));
seen.frame = await frame.$eval('button', button => (button.click(), button.textContent));
seen.picture = (await page.screenshot()).length > 0;

const opened = new Promise(resolve => page.once('popup', resolve));
await page.click('a[target]');
const popup = await opened;
await popup.waitForFunction(() => document.title !== '');
await popup.close();
seen.targets = browser.targets().filter(target => target.type() === 'page').map(target => target.url());

const kept = await browser.createBrowserContext();
await (await kept.newPage()).goto(site + '/in/passer');
seen.otherCookies = await cookiesOf(kept);

await browser.close();
console.log(JSON.stringify(seen));
