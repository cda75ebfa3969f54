"""What words mean to the comparison. In each table, `|` separates spellings and `,` separates meanings.

The first spelling names the meaning. English words are matched by stem, Chinese ones by the longest that fits.
"""

# Words that add nothing to a claim.
EMPTY = """
the|an|a|our|my|we|i|us|you|your|it|its|this|that|these|those|their|they|them|there|here|please|always|all|every|each
|any|must|should|shall|do|does|has|have|has to|have to|need to|needs to|ought to|make sure|be sure|ensure|kindly
|simply|basically|strictly|consistently|entirely|fully|whole|entire|supposed to|expected to|going on|in order to
|remember|note that|just|really|very|which|when|whenever|while|and|also|get|gets|got|currently|still|ever|exactly|of
|in|on|at|for|with|as|by|via|through|per|under|inside|within|during|across|throughout|about|for all|everywhere|的|了
|吧|呢|啊|请|都|就|也|是|在|和|与|及|把|被|给|要|会|得|地|里|中|上|下|时|个|来|去|为|以|由|于|均|须|需|应|将|其|该|对
|做|先|每个|我们|我|你|咱们|一律|统一|必须|务必|一定|总是|始终|永远|所有|全部|全都|一概|每次|应该|应当|记得|记住|这个
|那个|本|进行|通过|时候|目前|当前|里面|一下|作为|都要|都得|千万|统统|一遍|之内|以内|内|之间|进去|起来|掉|着|很|非常
|这里|这边|我们的|来说|方面|部分|情况下
"""

# Verbs and nouns that a restatement may add or drop. Two claims with different ones of these are not the same.
USING = "use|using|used|uses|done|based|powered by|rely on|relies on|采用|使用|用|基于|走"
LIGHT_VERBS = """
store|keep|kept|live|save|put|located|reside|sit|belong|held|hold|retain|found|persist|保存|存放|存储|保留|位于|放
|存, write|written|wrote|编写|书写|撰写|写,
run|ran|host|serve|listen|execute|happen|occur|take place|运行|执行|监听|跑|托管, go|goes|send|sent|发送|发到,
set|configured|设置|设为|设定|配置为, follow|遵循|遵守|按照|按, handle|manage|管理|处理
"""
LIGHT_NOUNS = """
code|source code|codebase|代码, file|文件, project|repo|repository|项目|仓库, time|时间|时长, version|版本,
number|数量|数, value|值, folder|directory|dir|目录|文件夹, style|风格, size|大小, long|length|长度, language|语言,
timezone|time zone|时区, mode|模式, convention|规范|约定, period|window|interval|间隔|周期, person|people|人
"""
# These are as light only straight after the word that says which: "the billing service", but not "the service".
HEAD_NOUNS = """
service|服务, tool|工具, message|信息|消息, server|服务器, environment|env|环境, data|数据, output|输出, suite,
job|task|任务, command|命令, framework|框架, library|库, team|团队, entry|item|record|记录|条目, field|字段,
site|website|站点|网站, system|系统, process|进程, instance|实例, text|内容, character|char|字符, machine|box|机器,
script|脚本
"""

NEGATIONS = """
not|no|never|dont|doesnt|didnt|isnt|arent|wasnt|werent|cant|cannot|wont|mustnt|shouldnt|hasnt|havent|avoid|forbid
|forbidden|prohibit|ban|disallow|nobody|none|nothing|neither|refrain from|off limits|under no circumstances|no one
|stay away from|steer clear of|绝不|决不|绝对不|一律不|不应|不应该|不该|请勿|不会|不要|不能|不得|不许|不准|不可|不可以
|不允许|禁止|严禁|切勿|避免|没有|不|别|勿|没|未|无
"""
# These also say that things were otherwise before.
ENDINGS = """
no longer|stop|quit|dropped|removed|deprecated|retired|abandoned|discontinued|decommissioned|ditched|不再|停止|弃用
|废弃|停用|取消|下线|去掉|移除
"""
# What follows one of these is turned down, whatever the rest of the sentence says.
REJECTIONS = "instead of|rather than|without|in place of|away from|而不是|而非|不是"
CHANGES = """
now|anymore|any more|from now on|going forward|these days|nowadays|as of|instead|switch|switched to|moved|migrated
|changed|upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|extended|shortened|renamed|replace
|took over|taken over|takes over|handed over|became|updated to|has been|have been|cut to|现在|已经|已|以后|今后
|从今天起|改成|改为|改用|改到|改回|改由|改在|改|换成|换为|换用|换到|切换到|切到|迁移到|迁到|迁至|搬到|移到|挪到|升级到
|升到|降到|降为|调整为|调整到|调到|调成|提高到|增加到|延长到|缩短到|缩短为|减少到|放宽到|变成|接手|替换为|替换成
"""

# word, and the word that it denies.
OPPOSITES = {
    "disable|turn off|turned off|switched off|off|关闭|禁用|关掉|关了": "enable",
    "optional|unnecessary|可选|选填|不必|无需|不用再": "require",
    "unsupported": "support",
    "unencrypted|plaintext|plain text|明文": "encrypt",
    "exclude|排除": "include",
    "dislike|hate|讨厌": "prefer",
    "reject|refuse|拒绝": "accept",
    "unpinned": "pin",
    "unsigned": "sign",
}

SYNONYMS = """
enable|turn on|turned on|is on by|are on by|switched on|开启|启用|打开,
require|need|mandatory|necessary|compulsory|需要|要求|必填|必需,
allow|may|can|permit|ok|okay|fine|acceptable|feel free|允许|可以|能, support|支持|兼容, encrypt|加密,
include|contain|包含|含有, prefer|like|want|favour|favor|preference|喜欢|偏好|偏爱|希望|倾向, accept|接受, pin|锁定,
sign|签名, limit|max|maximum|at most|not exceed|never exceed|cannot exceed|restricted to|no bigger than|or less
|or fewer|up to|cap|capped|no more than|no longer than|no larger than|ceiling|上限|最多|最大|最长|限制|不超过|不能超过
|不得超过|不要超过, minimum|min|at least|or later|or newer|or higher|or above|no less than|至少|最少|最低|下限|不低于
|不少于|不能低于|不得低于, before|prior to|ahead of|之前|以前|前, then|再|然后, return|返回, after|之后|后,
only|solely|exclusively|只|仅|只能|只有, or|或|或者, past|was|were|used to|previously|formerly|曾经|原来,
future|will|going to|plan to|将来|计划, database|db|数据库, config|configuration|settings|配置,
docs|doc|documentation|文档, app|application|应用, dependency|deps|dep|package|依赖|依赖包,
pr|prs|pull request|merge request|mr|合并请求, auth|authentication|认证|鉴权,
answer|reply|replies|response|respond|回答|回复, delete|remove|erase|删除|删, edit|modify|alter|touch|修改|改动|编辑,
deploy|deployment|ship|部署|上线, release|发版|发布, test|测试, commit|提交, push|推送|推, merge|合并|合入,
branch|分支, review|code review|评审|审查|审核, approve|approval|sign off|批准|审批, log|日志, error|错误|报错,
user|用户, comment|注释, timeout|time out|times out|timed out|超时,
expire|expiry|expiration|ttl|valid for|good for|lifetime|last|lasts|过期|有效期|失效|有效, retry|retried|重试,
cache|缓存, backup|back up|backed up|备份, port|端口, api|接口, endpoint, token|令牌, password|密码, install|安装|装,
build|built|构建|编译, bundle|打包, indent|indentation|缩进, own|owner|responsible|in charge|负责|负责人|归,
maintain|maintainer|维护, default|默认, directly|straight|直接, upload|上传, download|下载, email|mail|邮件|邮箱,
secret|密钥, start|begin|launch|启动|开始, create|创建|新建, check|verify|检查|校验, lint|linter,
format|formatter|格式化|格式, migration|迁移, money|monetary|amount|金额, integer|int|whole number|整数,
timestamp|时间戳, table|表, column|列, line|行, image|镜像, ci|continuous integration|pipeline|流水线,
cli|command line|命令行, ui|user interface|界面, env var|environment variable|环境变量, name|named|命名|名字|名称|叫,
variable|变量, function|函数, request|请求, coverage|覆盖率, meeting|会议|开会|例会, standup|stand up|站会,
queue|队列, session|会话, order|订单, payment|支付, page|页面|页, reset|重置, restart|reboot|重启,
rotate|rotation|轮换, ask|confirm with|check with|询问|问, generate|生成, id|ids|identifier, stderr|standard error,
stdout|standard output, change|变更, add|introduce|添加|新增|引入|加, large|big|大, small|tiny|小, fast|quick|快,
slow|慢, fail|failure|失败, pass|succeed|successful|成功, wipe|clear|purge|清空|清除|清理,
display|show|shown|展示|显示, explain|describe|解释|说明, customer|客户, account|账号|账户, ticket|issue|工单,
bug|defect|缺陷, flaky|unreliable|intermittent|不稳定, vendor|third party|第三方, login|log in|sign in|登录,
search|搜索, export|导出, import|导入, module|模块, component|组件, index|索引, query|查询|查, mock|stub,
permission|consent|go ahead|同意|许可, price|价格, phone|phone number|手机号, mask|redact|脱敏|打码,
pii|personal data|个人信息|隐私数据, container|容器, cluster|集群, gateway|网关, alert|告警|报警, monitor|监控,
rollback|roll back|revert|回滚, compress|压缩, thread|线程, concurrent|concurrency|parallel|simultaneous|并发|并行,
primary key|pk|主键, foreign key|外键, transaction|事务, lockfile|lock file|锁文件, weekend|周末,
weekday|working day|workday|business day|工作日, holiday|节假日, semicolon|分号,
changelog|release notes|更新日志|变更日志, picture|photo|图片, video|视频, attachment|附件, paginate|pagination|分页,
report|报表|报告, idempotent|幂等, read only|readonly|只读, credential|凭证|凭据, certificate|cert|证书, domain|域名,
browser|浏览器, feature flag|feature toggle|功能开关, sort|排序, print|打印,
type hint|type annotation|类型注解|类型标注, force push|强推|强制推送, region|区域, share|共享, theme|主题,
emoji|表情|表情符号, 不同, 不错, 别名, 级别, 区别, 识别, 类别, 特别, 分别, 无线, 未来, 用例, 用途, 费用, 调用, 引用,
作用, 通用, 内存, 库存, 存在, 中心, 中间件, 上游, 下游, 上传, 上海, 下单, 地址, 地区, 本地化, 文本, 成本, 副本, 对象,
对外, 对内, 对账, 参数, 数组, 数字, 会员, 行为, 响应, 需求, 开放, 其他, 以上, 以下, 重要, 主要, 摘要, 个人, 按钮,
功能, 性能, 前缀, 后缀, 后台, 前台, 实时, 临时, 定时, 同时, 上个, 下个, 上周, 下周, 读写
"""

# Which thing a claim is about. Claims about different ones of a row never contradict each other.
SCOPES = (
    "production|prod|生产|线上|正式, staging|预发|预发布, dev|development|开发,"
    "local|locally|本地, test, qa, ci, sandbox|沙箱",
    "frontend|front end|前端, backend|back end|后端, web|网页,"
    "mobile|移动端, ios, android|安卓, desktop|桌面, admin, cli, worker",
    "unit|单元|单测, integration|集成, e2e|end to end|端到端, smoke|冒烟, load|压测",
    "linux, windows, macos|mac",
    "limit, minimum",
    "read|读取|读, upload, download",
    "access|访问, refresh|刷新, audit|审计",
    "internal|内部, external|外部",
)

# Choices of which one thing has only one at a time: (the words that the choice itself implies, the choices).
CHOICES = (
    ("install dependency manager node javascript", "npm, yarn, pnpm, bun"),
    ("install dependency manager python virtualenv", "pip, poetry, uv, pipenv, conda, pdm, hatch"),
    ("bundle build bundler", "webpack, vite, rollup, esbuild, parcel, turbopack, rspack"),
    ("build", "maven, gradle, bazel, cmake, meson, sbt"),
    ("test runner", "jest, vitest, mocha, jasmine, ava"),
    ("test runner", "pytest, unittest, nose"),
    ("test browser e2e", "cypress, playwright, selenium, puppeteer"),
    ("formatter lint python", "black, ruff, yapf, autopep8"),
    ("lint", "eslint, biome, tslint, oxlint"),
    ("type check checker", "mypy, pyright"),
    (
        "database primary",
        "postgres|postgresql|pg, mysql, mariadb, sqlite, mongodb|mongo, dynamodb, oracle, cassandra, redis, memcached,"
        "valkey, clickhouse, tidb, bigquery, snowflake, redshift",
    ),
    ("queue broker", "kafka, rabbitmq, sqs, nats, pulsar, rocketmq"),
    ("search engine", "elasticsearch, opensearch, solr, meilisearch, algolia, typesense"),
    ("ui", "react, vue, angular, svelte, solidjs"),
    ("state", "redux, zustand, mobx, jotai, pinia, vuex"),
    ("css styling", "tailwind, bootstrap, sass|scss, styled components, css modules"),
    ("web", "django, flask, fastapi, express, fastify, koa, nestjs, rails, spring, gin"),
    ("orm", "prisma, drizzle, typeorm, sequelize, sqlalchemy, mybatis, hibernate"),
    ("http client", "axios, httpx, aiohttp"),
    ("date", "moment, dayjs, luxon"),
    (
        "deploy cloud",
        "aws, gcp|google cloud, azure, heroku, vercel, netlify, cloudflare|cloudflare pages, github pages, fly.io,"
        "digitalocean, hetzner, aliyun|阿里云, 腾讯云, 华为云",
    ),
    ("ci build", "jenkins, github actions, gitlab ci, circleci, travis|travis ci, buildkite"),
    ("", "github, gitlab, bitbucket, gitee"),
    ("deploy", "kubernetes|k8s, ecs, nomad, docker compose, docker swarm"),
    ("infrastructure", "terraform, pulumi, cloudformation, cdk, opentofu"),
    ("proxy", "nginx, apache, caddy, traefik, envoy"),
    ("track issue ticket bug", "jira, linear, trello, asana, github issues, 禅道"),
    ("", "slack, discord, 飞书, 钉钉, 企业微信"),
    ("", "notion, confluence, 语雀"),
    ("monitor track", "sentry, datadog, rollbar, bugsnag, new relic, prometheus"),
    ("payment provider", "stripe, paypal, adyen, braintree, paddle"),
    ("email provider", "sendgrid, mailgun, postmark, ses"),
    ("editor", "vim, neovim, emacs, vscode|vs code, intellij, pycharm, zed"),
    ("shell", "bash, zsh, fish, powershell"),
    ("", "python, golang, rust, java, kotlin, typescript|ts, javascript|js, ruby, php, swift, scala, c++, c#"),
    ("", "english|英文|英语, chinese|中文|汉语, japanese|日文|日语, german|德语, french|法语, spanish|西班牙语"),
    ("spelling", "british|uk, american"),
    ("format", "json, yaml|yml, toml, xml, csv, protobuf, parquet, ini"),
    ("format", "markdown, rst|restructuredtext, asciidoc"),
    ("api", "rest, graphql, grpc, soap"),
    ("hash", "bcrypt, argon2, scrypt, md5, sha1, sha256"),
    ("license licence", "mit, gpl, agpl, bsd, apache license"),
    ("name", "camelcase|camel case|驼峰|小驼峰, snake_case|snake case|下划线, kebab case, pascalcase|pascal case"),
    ("indent", "tab|制表符, space|空格"),
    ("", "single quote|单引号, double quote|双引号"),
    ("ending", "lf, crlf"),
    ("merge commit", "squash, rebase|变基, merge commit"),
    ("branch", "main|主干|主分支, master, develop, trunk"),
    ("", "utc, local time|本地时间, 北京时间|东八区, pst, cet"),
    ("theme", "dark|深色|暗色, light|浅色|亮色"),
    ("", "short|brief|concise|terse|简短|简洁|精简, detailed|verbose|thorough|lengthy|详细|详尽"),
    ("", "manual|by hand|手动|手工, automatic|automatically|automated|自动"),
    ("", "sync|synchronous|同步, async|asynchronous|异步"),
    ("", "public|公开, private|私有"),
    ("", "ascending|升序, descending|降序"),
    ("", "uppercase|upper case|大写, lowercase|lower case|小写"),
    ("", "absolute|绝对, relative|相对"),
    ("", "soft|软, hard|硬|物理"),
    ("", "true, false"),
    ("", "concurrent, serial|sequential|one at a time|串行"),
    ("", "cent|分为单位, dollar|元为单位"),
    ("", "integer, float|floating point|浮点|浮点数, decimal"),
    ("level", "debug, info, warn|warning"),
    (
        "day weekly",
        "monday|周一|星期一, tuesday|周二|星期二, wednesday|周三|星期三, thursday|周四|星期四, friday|周五|星期五,"
        "saturday|周六|星期六, sunday|周日|星期日|星期天",
    ),
    ("", "january, february, march, april, june, july, august, september, october, november, december"),
    (
        "",
        "hourly|every hour|每小时, daily|every day|each day|once a day|每天|每日, nightly|every night|each night|每晚,"
        "weekly|every week|once a week|每周, monthly|every month|once a month|每月, quarterly|every quarter|每季度,"
        "yearly|annually|every year|每年",
    ),
)

# A thing has one of these, so another value replaces the first.
SINGLE_VALUED = """
default primary own maintain name lead region manager contact license prefix domain url address bucket channel entry
point official canonical main approver reviewer editor base
"""
# A thing can have many of these, so another value adds to the first.
MANY_VALUED = """
support know accept allow include require depend import export offer provide expose speak learn experience familiar
expert integrate return emit ignore skip add read check cover work available
"""
