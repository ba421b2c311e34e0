/* exported findWall, submitsWall, wallRemains */

/**
 * A wall is a login, second-factor, CAPTCHA or block page. It is detected by what the page
 * asks for and by how little other content it has, never by keywords alone.
 * @typedef {{kind: 'login' | 'second factor' | 'captcha' | 'block', prompt?: Element, wantsPassword?: boolean}} Wall
 * `prompt` is the field that takes the password, user name or code.
 */

const SIGN_IN_WORDS = /\b(sign[ _-]?(in|on)|log[ _-]?(in|on)|authenticat|anmeld|einloggen|connexion|se connecter|iniciar sesi|entrar|accedi|inloggen)|войти|вход|ログイン|登录|登入|로그인/i;
const PROVIDER_WORDS = /\b(sign|log)[ -]?(in|on) (with|via|using|through) \S|\bsso\b|single sign[ -]on|\b(google|apple|microsoft|github|gitlab|bitbucket|facebook|linkedin|twitter|slack|discord|okta|saml|passkey)\b/i;
const SEND_WORDS = /^\W*(continue|next|submit|send|verify|confirm|unlock|enter|go|ok)\b/i;
const SECOND_FACTOR_WORDS = /two[ -](factor|step)|2[ -]step|\b(2fa|mfa|t?otp)\b|authenticator|(verification|authentication|one[ -]time|\d[ -]digit) (pass)?code|one[ -]time password/i;
const HUMAN_CHECK_WORDS = /(verify|confirm|prove)( that)? you( are|['’]re) (a )?human|are you (a )?(human|robot)|(i['’]m|i am|you are|you['’]re) not a robot/i;
const BLOCK_WORDS = /^\W*((error )?\d{3,4}\W+)?(sorry\W+)?(access (to this page has been |is )?(denied|blocked)|you( have|['’]ve) been (blocked|rate.limited)|you are being rate.limited|too many requests|(your )?request (was |has been )?(blocked|rejected)|rate limit exceeded|(we('ve| have) detected )?unusual traffic)[\s.!]*($|[|–—:-])/i;
const CAPTCHA_WIDGETS = [
  'iframe:is([src*=captcha i], [title*=captcha i], [src*="challenges.cloudflare.com"], [src*=arkoselabs]):not([src*="size=invisible"], [src*=youtube])',
  ':is(.g-recaptcha, .h-captcha, .cf-turnstile):not(button, input, [data-size=invisible])',
  'input:is([name*=captcha i], [id*=captcha i])',
].join();
const PAGE_MARGINS = 'aside, header, footer, nav, [role=complementary], [role=banner], [role=contentinfo], [role=navigation]';
const BUTTONS = 'button, [role=button], input:is([type=submit], [type=button], [type=image])';
const MODALS = 'dialog:modal, [aria-modal=true]';
/** Limits, in characters, on a wall's other content: BARE_PAGE by default, SHORT_PAGE if the title or h1 also suggests a wall. */
const BARE_PAGE = 120;
const SHORT_PAGE = 700;

/** @param {string} selector */
function shownElements(selector) {
  return [document, ...knownShadowRoots()]
    .flatMap(root => [...root.querySelectorAll(selector)].slice(0, 30))
    .filter(element => isShown(element));
}

/** The length of the page's text outside PAGE_MARGINS and `part`. Counting stops past SHORT_PAGE. @param {Element | null} part */
function textLengthOutside(part) {
  const walker = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, node => {
    if (!(node instanceof Element)) return NodeFilter.FILTER_ACCEPT;
    const isOut = node === part || matchesSelector(node, PAGE_MARGINS) || !isShown(node, {}) && getComputedStyle(node).display !== 'contents';
    return isOut ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
  });
  let length = 0;
  while (length <= SHORT_PAGE && walker.nextNode()) length += walker.currentNode.nodeValue?.trim().length ?? 0;
  return length;
}

/** @param {Element} field */
const formAround = field => field.closest(`form, ${MODALS}`) ?? field.parentElement?.parentElement ?? field;

/** Whether a prompt is the page's main content. @param {Element} prompt @param {boolean} announced Whether the page's headline mentions it. */
function isMainContent(prompt, announced) {
  if (prompt.closest(MODALS)) return true;
  if (prompt.closest(PAGE_MARGINS)) return false;
  const form = formAround(prompt);
  return textLengthOutside(form === document.body || form === document.documentElement ? null : form) <= (announced ? SHORT_PAGE : BARE_PAGE);
}

/** Whether the page or a modal has little besides third-party sign-in buttons. @param {boolean} announced @param {Element[]} fields */
function offersOnlyProviders(announced, fields) {
  const controls = `:is(${BUTTONS}, a[href], iframe[title])`;
  const offers = (/** @type {Element[]} */ candidates, /** @type {boolean} */ isAnnounced) => candidates.some(control => {
    const name = nameOf(control);
    if (!PROVIDER_WORDS.test(name)) return false;
    // A link with only a provider's name may just as well lead to a profile or to the source code.
    return SIGN_IN_WORDS.test(name) || isAnnounced && (SEND_WORDS.test(name) || matchesSelector(control, BUTTONS));
  });
  const inModal = shownElements(MODALS).some(modal => {
    const text = modal instanceof HTMLElement ? String(modal.innerText) : '';
    return text.length <= SHORT_PAGE && !fields.some(field => isInside(field, modal)) &&
      offers(selectAll(modal, controls).filter(control => isShown(control)), SIGN_IN_WORDS.test(text));
  });
  return inModal || !fields.length && textLengthOutside(null) <= (announced ? SHORT_PAGE : BARE_PAGE) &&
    offers(shownElements(`${controls}:not(:is(${PAGE_MARGINS}) *)`), announced);
}

/** Whether an event submits a wall's field. Many pages submit by script, without a form. @param {Event} event @param {Element} prompt */
function submitsWall(event, prompt) {
  const {target} = event;
  if (!(prompt instanceof HTMLInputElement && target instanceof Element)) return false;
  if (event.type === 'submit') return target === prompt.form;
  if (!prompt.value) return false;
  if (event instanceof KeyboardEvent) return event.key === 'Enter' && target instanceof HTMLInputElement && isInside(target, formAround(prompt));
  const button = closestInTree(target, element => matchesSelector(element, `${BUTTONS}, a`));
  const name = button && !matchesSelector(button, '[role=tab]') ? nameOf(button) : '';
  return (SIGN_IN_WORDS.test(name) || SEND_WORDS.test(name)) && !PROVIDER_WORDS.test(name);
}

/** Whether a wall is still there after a submit. @param {Wall} before @param {Wall} [now] Of the same kind. */
function wallRemains(before, now) {
  // An error message can make the page too long to count as a wall.
  if (!now) return Boolean(before.prompt && isShown(before.prompt, {visibilityProperty: true, opacityProperty: true}));
  return before.wantsPassword || !now.wantsPassword; // going from the user name to the password is progress
}

/** @returns {Wall | undefined} */
function findWall() {
  if (window !== top || !document.documentElement) return undefined;
  const headlines = [document.title, ...shownElements('h1').filter(h => !h.closest(PAGE_MARGINS)).slice(0, 2).map(h => h.textContent)]
    .map(text => text.trim().slice(0, 200));
  const headline = headlines.join(' ');
  const fields = shownElements('input:not([type]), input:is([type=text], [type=email], [type=tel], [type=number], [type=password])')
    .filter(field => !field.closest(PAGE_MARGINS) || field.closest(MODALS));
  const wording = (/** @type {Element} */ field) => {
    const form = formAround(field);
    const buttons = selectAll(form, BUTTONS).slice(0, 5).map(button => nameOf(button)); // textContent joins button labels to adjacent words
    return `${builtin(form, 'textContent').slice(0, 1000)} ${buttons.join(' ')} ${nameOf(field)}`;
  };

  const captcha = shownElements(CAPTCHA_WIDGETS).find(widget => widget.getBoundingClientRect().top > -1000);
  if (captcha && isMainContent(captcha, true)) return {kind: 'captcha'};
  const checkbox = shownElements('input[type=checkbox], [role=checkbox]').slice(0, 3).find(box => HUMAN_CHECK_WORDS.test(nameOf(box)));
  if (checkbox ? isMainContent(checkbox, true) : HUMAN_CHECK_WORDS.test(headline) && textLengthOutside(null) <= 2 * BARE_PAGE) return {kind: 'captcha'};

  const code = fields.find(field => field.matches('[autocomplete~=one-time-code]')) ??
    (fields.length === 1 && /code|otp|token|pin/i.test(fields[0].outerHTML + nameOf(fields[0])) && SECOND_FACTOR_WORDS.test(`${headline} ${wording(fields[0])}`) ? fields[0] : undefined);
  if (code && isMainContent(code, true)) return {kind: 'second factor', prompt: code};

  const announced = SIGN_IN_WORDS.test(`${headline} ${location.pathname}`);
  const passwords = fields.filter(field => field.matches('[type=password]'));
  const [prompt] = passwords.length ? passwords : fields.filter(field => announced && field.matches('[type=email], [autocomplete~=username]'));
  // A form that sets a password, or asks for much else, is a registration or a settings page.
  if (prompt && passwords.length <= 1 && !prompt.matches('[autocomplete~=new-password]') &&
      fields.filter(field => formAround(field) === formAround(prompt)).length <= 3) {
    const asksToSignIn = announced || SIGN_IN_WORDS.test(wording(prompt)) || prompt.matches('[autocomplete~=current-password]');
    if (asksToSignIn && isMainContent(prompt, announced)) return {kind: 'login', prompt, wantsPassword: passwords.length > 0};
  }
  if (offersOnlyProviders(announced, fields)) return {kind: 'login'};

  if (headlines.some(text => BLOCK_WORDS.test(text)) && textLengthOutside(null) <= SHORT_PAGE) return {kind: 'block'};
  return undefined;
}
