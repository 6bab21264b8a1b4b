/** A bug to fix in an imaginary web shop. Each chore is one message from the user, and takes the agent several turns. */
export interface Chore {
  ask: string;
  symbol: string;
  /** The file's path under `src/`, without its extension. */
  module: string;
  source: string;
  edit: [before: string, after: string];
  test: string;
  failure: string;
  diagnosis: string;
  answer: string;
}

export const CHORES = {
  refund: {
    ask: "Partial refunds in checkout pay back too much when the order had a coupon. Find out why and fix it.",
    symbol: "refundAmount",
    module: "checkout/refund",
    source: `export function refundAmount(order: Order, returned: Line[]): number {
  const gross = sum(returned.map((line) => line.unitCents * line.quantity));
  const shipping = returned.length === order.lines.length ? order.shippingCents : 0;
  return Math.min(gross + shipping, order.paidCents - order.refundedCents);
}`,
    edit: ["Math.min(gross + shipping,", "Math.min(gross - discountShare(order, returned) + shipping,"],
    test: "refunds a discounted line at the price that was paid",
    failure: "expected 4000 to be 3200",
    diagnosis: "The refund starts from list prices. The coupon lives on the order, so it never reaches the returned lines.",
    answer: "Refunds used list prices and ignored the coupon. They now subtract each returned line's share of the discount.",
  },
  webhook: {
    ask: "We ship some orders twice. I think the payment webhook is not idempotent. Can you check?",
    symbol: "handlePaymentEvent",
    module: "payments/webhook",
    source: `export async function handlePaymentEvent(db: Db, event: PaymentEvent): Promise<void> {
  if (await db.events.exists(event.id)) return;
  await fulfil(db, event.orderId);
  await db.events.upsert({ id: event.id, receivedAt: new Date() });
}`,
    edit: ["if (await db.events.exists(event.id)) return;", "if (!(await db.events.insertIfAbsent(event.id))) return;"],
    test: "fulfils once when two deliveries race",
    failure: 'expected "fulfil" to be called 1 time, but got 2',
    diagnosis: "Check, then act: two deliveries both pass `exists` before either writes. The insert has to be the check.",
    answer: "Two deliveries of one event could both pass the check. The handler now claims the event with one atomic insert.",
  },
  paging: {
    ask: "The order history skips rows when you page through it quickly. Please fix the pagination.",
    symbol: "listOrders",
    module: "orders/history",
    source: `export function listOrders(db: Db, customerId: string, after?: Cursor): Promise<Order[]> {
  const query = db.orders.where({ customerId }).orderBy("createdAt", "id").limit(PAGE_SIZE);
  return after ? query.where("createdAt", ">", after.createdAt) : query;
}`,
    edit: ['"createdAt", ">", after.createdAt', '["createdAt", "id"], ">", [after.createdAt, after.id]'],
    test: "returns every order when timestamps tie",
    failure: "expected 57 orders to have length 60",
    diagnosis: "The sort has a tiebreak and the cursor has none, so orders that share the boundary timestamp are skipped.",
    answer: "The cursor compared only the timestamp, which is not unique. It now compares timestamp and id together.",
  },
  throttle: {
    ask: "The sign-in rate limit never triggers in production, though it does locally. Work out why.",
    symbol: "attemptKey",
    module: "auth/throttle",
    source: `export function attemptKey(request: Request, email: string): string {
  const address = request.headers.get("x-forwarded-for") ?? "local";
  return ["sign-in", address, email.toLowerCase()].join(":");
}`,
    edit: ['request.headers.get("x-forwarded-for") ?? "local"', "clientAddress(request, TRUSTED_PROXIES)"],
    test: "counts attempts that arrive through different proxies",
    failure: "expected status 401 to be 429",
    diagnosis: "The key holds the whole forwarded chain. Each load balancer appends itself, so every attempt gets a new key.",
    answer: "The key included the proxy chain, which varies by request. It now uses the client's address alone.",
  },
  stock: {
    ask: "Stock went negative during the sale. Make reservations safe under concurrent checkouts.",
    symbol: "reserve",
    module: "inventory/reserve",
    source: `export async function reserve(tx: Tx, sku: string, quantity: number): Promise<boolean> {
  const item = await tx.stock.find({ sku });
  if (item.available < quantity) return false;
  await tx.stock.decrement({ sku }, quantity);
  return true;
}`,
    edit: ["tx.stock.find({ sku })", "tx.stock.find({ sku }, { forUpdate: true })"],
    test: "never sells the last item twice",
    failure: "expected -1 to be greater than or equal to 0",
    diagnosis: "Under read committed, both transactions see one item left. The row needs a lock from the read to the write.",
    answer: "Two checkouts could read the same count. The row is now locked while it is checked and decremented.",
  },
  report: {
    ask: "The daily sales report counts evening orders towards the next day for the Denver store.",
    symbol: "salesDay",
    module: "reports/daily-sales",
    source: `export function salesDay(order: Order, store: Store): string {
  const paidAt = order.paidAt ?? order.createdAt;
  return paidAt.toISOString().slice(0, 10);
}`,
    edit: ["paidAt.toISOString().slice(0, 10)", 'paidAt.toLocaleDateString("en-CA", { timeZone: store.timeZone })'],
    test: "buckets an order by the store's own day",
    failure: 'expected "2026-11-03" to be "2026-11-02"',
    diagnosis: "`toISOString` is UTC, and `store` is passed in but never read. After 17:00 in Denver the UTC date has moved on.",
    answer: "Orders were bucketed by UTC date. The report now uses each store's time zone.",
  },
  search: {
    ask: "Product search takes two seconds for a full page of results. Find the slow part and speed it up.",
    symbol: "withPrices",
    module: "catalog/search",
    source: `export async function withPrices(db: Db, hits: Hit[], currency: Currency): Promise<Result[]> {
  const prices = await Promise.all(hits.map((hit) => db.prices.find(hit.sku, currency)));
  return hits.map((hit, index) => ({ ...hit, price: prices[index] }));
}`,
    edit: [
      "Promise.all(hits.map((hit) => db.prices.find(hit.sku, currency)))",
      "db.prices.findMany(hits.map((hit) => hit.sku), currency)",
    ],
    test: "loads a page of prices in one query",
    failure: "expected 48 queries to be 1",
    diagnosis: "One price query for each hit, through a pool of five connections. `findMany` exists and keeps the order.",
    answer: "Search made one price query for every hit. It now loads the page's prices in a single query.",
  },
  retry: {
    ask: "When the carrier's API is down we hammer it with retries. Add proper backoff.",
    symbol: "withRetries",
    module: "shipping/retry",
    source: `export async function withRetries<T>(call: () => Promise<T>, attempt = 0): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (attempt === MAX_ATTEMPTS || !isTransient(error)) throw error;
    await sleep(BASE_DELAY_MS);
    return withRetries(call, attempt + 1);
  }
}`,
    edit: ["sleep(BASE_DELAY_MS)", "sleep(jitter(BASE_DELAY_MS * 2 ** attempt))"],
    test: "waits longer after each failure",
    failure: "expected 200 to be greater than 200",
    diagnosis: "The delay is constant, so all workers retry in step. It should double, with jitter to spread them out.",
    answer: "Retries waited a fixed 200 ms. The delay now doubles on each attempt, with jitter.",
  },
} satisfies Record<string, Chore>;
