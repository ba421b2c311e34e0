/** The extension APIs that the content script uses. */
declare const chrome: {
  runtime: {
    id?: string;
    sendMessage(message: object): Promise<any>;
    onMessage: {addListener(listener: (message: any, sender: unknown, reply: (answer: unknown) => void) => void): void};
  };
};
