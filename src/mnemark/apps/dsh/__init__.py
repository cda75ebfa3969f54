"""The process that DeepSeek Harness's plugin talks to."""
