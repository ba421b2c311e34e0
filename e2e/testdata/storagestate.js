// Usage: node storagestate.js ENDPOINT URL EXPRESSION FROM TO. Starts a context from one storageState file, prints the expression's value there, and writes another file.
import {chromium} from 'playwright-core';

const [endpoint, url, expression, from, to] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const context = await browser.newContext({storageState: from});
const page = await context.newPage();
await page.goto(url);
console.log(await page.evaluate(expression));
await context.storageState({path: to, indexedDB: true});
await browser.close();
