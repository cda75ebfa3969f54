"""What words mean to the comparison. In each table, `|` separates spellings and `,` separates meanings.

The first spelling names the meaning. English words are matched by stem, Chinese ones by the longest that fits.
"""

# Words that add nothing to a claim.
EMPTY = """
the|an|a|our|my|we|i|us|you|your|it|its|this|that|these|those|their|they|them|there|here|please|always|all|every|each
|any|must|should|shall|do|does|has|have|has to|have to|need to|needs to|ought to|make sure|be sure|ensure|kindly|simply
|basically|strictly|consistently|entirely|fully|whole|entire|supposed to|expected to|going on|in order to|remember
|note that|just|really|very|which|when|whenever|while|and|also|get|gets|got|currently|still|ever|exactly|of|in|on|at|for
|with|as|by|via|through|per|under|inside|within|during|across|throughout|about|for all|everywhere|的|了|吧|呢|啊|请|都
|就|也|是|在|和|与|及|把|被|给|要|会|得|地|里|中|上|下|时|个|来|去|为|以|由|于|均|须|需|应|将|其|该|对|做|先|每个|我们
|我|你|咱们|一律|统一|必须|务必|一定|总是|始终|永远|所有|全部|全都|一概|每次|应该|应当|记得|记住|这个|那个|本|进行|通过
|时候|目前|当前|里面|一下|作为|都要|都得|千万|统统|一遍|之内|以内|内|之间|进去|起来|掉|着|很|非常|这里|这边|我们的|来说
|方面|部分|情况下|heads up|fyi|keep in mind|bear in mind|be aware|actually|by convention|as a rule|in general|at all
|at all times|every single|every time|each time|any time|anywhere|roughly|approximately|in total|altogether|completely
|totally|meant to|got to|youll|you will|itself|themselves|his|her|he|she|who|where|upon|aim for|aim to|try to|stick to
|stick with|kind of|type of|a total of|通常|平时|平常|尽量|尽可能|大约|大概|一共|总共|经过|得到|加以|予以|来做|到了|任何
|各|的话|即可|就行|就好|正在|一直|一向|都是|并|并且|而且|以及|过程中|要有|给出|what|treated as|固定
"""

# Verbs and nouns that a restatement may add or drop. Two claims with different ones of these are not the same.
USING = """
use|using|used|uses|done|based|powered by|backed by|driven by|rely on|relies on|make use of|go through|goes through
|serves as|acts as|works as|standardise on|采用|使用|用|基于|走|借助|利用|选用|depend on|depends on
"""
LIGHT_VERBS = """
store|go in|go into|goes in|goes into|keep|kept|live|save|put|located|reside|sits in|sits at|belong|held|hold|retain
|found|persist|保存|存放|存储|保留|位于|放|存|stay|remain|find|appear|show up|end up|defined|declared|放置|放到|存到
|存入|保持|定义, write|written|wrote|编写|书写|撰写|写|authored, run|ran|host|serve|listen|execute|happen|occur
|take place|运行|执行|监听|跑|托管|running|operate|perform|carry out|carried out|conduct|tick|开展|举行|召开
|run against, go|goes|send|sent|发送|发到|go out|goes out|sent out|send out|shipped to|发出, set|configured|设置|设为
|设定|配置为|fixed at|定在|定为|定于|配置成|设成|固定在|固定为, follow|遵循|遵守|按照|按|adhere to|conform to
|comply with|compliant|符合|依照|依据, handle|manage|管理|处理|take care of|taken care of|管
"""
LIGHT_NOUNS = """
code|source code|codebase|代码, file|文件, project|repo|repository|项目|仓库, time|时间|时长, version|版本, number|数量
|数|个数|次数, value|值, folder|directory|dir|目录|文件夹|path|路径|位置, style|风格|形式|方式|写法, size|大小|容量,
long|length|长度|duration|期限|时限, language|语言, timezone|time zone|时区, mode|模式, convention|规范|约定, period
|window, person|people|人, level|级别|等级
"""
# These are as light only straight after the word that says which: "the billing service", but not "the service".
HEAD_NOUNS = """
service|服务|provider|platform|solution|平台|服务商|方案, tool|工具|tooling|software|utility|软件, message|信息|消息,
server|服务器, environment|env|环境, data|数据, output|输出, suite, job|task|任务, command|命令, framework|框架, library
|库, team|团队, entry|item|record|记录|条目, field|字段, site|website|站点|网站, system|系统, process|进程, instance
|实例, text|内容, character|char|字符, machine|box|机器, script|脚本, format|格式, feature|functionality|功能, method
|mechanism|algorithm|机制|算法, engine|引擎, protocol|协议, region|区域, threshold|阈值, action|操作, implementation
|实现, type|类型, count
"""

NEGATIONS = """
not|no|never|dont|doesnt|didnt|isnt|arent|wasnt|werent|cant|cannot|wont|mustnt|shouldnt|hasnt|havent|avoid|forbid
|forbidden|prohibit|ban|disallow|nobody|none|nothing|neither|refrain from|off limits|under no circumstances|no one
|stay away from|steer clear of|绝不|决不|绝对不|一律不|不应|不应该|不该|请勿|不会|不要|不能|不得|不许|不准|不可|不可以
|不允许|禁止|严禁|切勿|避免|没有|不|别|勿|没|未|无|lacks|out of bounds|couldnt|wouldnt|hadnt|杜绝|不宜|无法|不让
"""
# These also say that things were otherwise before.
ENDINGS = """
no longer|stop|quit|dropped|removed|deprecated|retired|abandoned|discontinued|decommissioned|ditched|不再|停止|弃用|废弃
|停用|取消|下线|去掉|移除|has been shut down|was shut down|sunset|phased out|got rid of|gave up|scrapped|abolished|废除
|放弃|淘汰
"""
# What follows one of these is turned down, whatever the rest of the sentence says.
REJECTIONS = "instead of|rather than|without|in place of|away from|而不是|而非|不是"
CHANGES = """
now|anymore|any more|from now on|going forward|these days|nowadays|as of|instead|switch|switched to|moved|migrated
|changed|upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|extended|shortened|renamed|replace
|took over|taken over|takes over|handed over|became|updated to|has been|have been|cut to|现在|已经|已|以后|今后|从今天起
|改成|改为|改用|改到|改回|改由|改在|改|换成|换为|换用|换到|切换到|切到|迁移到|迁到|迁至|搬到|移到|挪到|升级到|升到|降到
|降为|调整为|调整到|调到|调成|提高到|增加到|延长到|缩短到|缩短为|减少到|放宽到|变成|接手|替换为|替换成|rescheduled
|rewritten|ported|relocated|transferred|reassigned|superseded|swapped|dropped to|went up|went down|from today
|from here on|henceforth|提前到|迁往|转到|转给|交接给|涨到|涨价到|降价到|提升到|减到|扩到|如今|即日起|postponed to
|pushed back to|brought forward to|推迟到|延期到|重写成
"""

# word, and the word that it denies.
OPPOSITES = {
    "disable|turn off|turned off|switched off|关闭|禁用|关掉|关了": "enable",
    "optional|unnecessary|可选|选填|不必|无需|不用再": "require",
    "unsupported|incompatible": "support",
    "immutable|不可变": "edit",
    "unlimited|uncapped|不限|无限制": "limit",
    "unencrypted|plaintext|plain text|明文": "encrypt",
    "exclude|排除": "include",
    "dislike|hate|讨厌": "prefer",
    "reject|refuse|拒绝": "accept",
}

# Forms that no ending gives away.
IRREGULAR = """
tell|told, make|made, take|took|taken, give|gave|given, sell|sold, freeze|froze|frozen, lead|led, teach|taught, speak
|spoke|spoken, throw|threw|thrown, know|knew|known, lose|lost, spend|spent, bind|bound, feed|fed, drive|driven, come
|came, child|children, rebuild|rebuilt, override|overridden, overwrite|overwritten, rerun|reran
"""

SYNONYMS = """
enable|turn on|turned on|is on by|are on by|switched on|开启|启用|打开, require|need|mandatory|necessary|compulsory|需要
|要求|必填|必需|必备, allow|may|can|permit|ok|okay|fine|acceptable|feel free|允许|可以|能|able to|free to|才能, support
|支持|兼容, encrypt|加密, include|contain|包含|含有, prefer|like|want|favour|favor|preference|喜欢|偏好|偏爱|希望|倾向
|would rather|would like|enjoy|fond of|习惯|更喜欢|喜好|想要, accept|接受, pin|锁定, sign|签名, limit|max|maximum
|at most|not exceed|never exceed|cannot exceed|restricted to|no bigger than|or less|or fewer|up to|cap|capped
|no more than|no longer than|no larger than|ceiling|上限|最多|最大|最长|限制|不超过|不能超过|不得超过|不要超过
|no higher than|not go over|not go above|tops out|not be longer than|not be larger than|not be more than|upper bound
|最高|至多|封顶|不能大于|不得大于|不能多于|不可超过, minimum|min|at least|or later|or newer|or higher|or above
|no less than|至少|最少|最低|下限|不低于|不少于|不能低于|不得低于|and later|and newer|and above|and up|or more
|no fewer than|lower bound|最小|最短|起码|不能少于|不得少于|不能小于|不小于|及以上, before|prior to|ahead of|之前|以前
|前|in advance of, then|再|然后, return|返回, after|之后|后|following a|following each|过后, only|solely|exclusively|只
|仅|只能|只有|仅限|仅仅, or|或|或者, past|was|were|used to|previously|formerly|曾经|原来, future|will|going to|plan to
|将来|计划, database|db|数据库, config|configuration|settings|配置, docs|doc|documentation|文档, app|application|应用,
dependency|deps|dep|package|依赖|依赖包|third party library|包管理器, pr|prs|pull request|merge request|mr|合并请求,
auth|authentication|认证|鉴权, answer|reply|replies|response|respond|回答|回复, delete|remove|erase|删除|删|strip
|destroy|discard|erased|删掉|销毁, edit|modify|alter|touch|修改|改动|编辑, deploy|deployment|ship|部署|上线|roll out
|rollout, release|发版|发布|发布版本, test|测试, commit|提交, push|推送|推, merge|合并|合入, branch|分支, review
|code review|评审|审查|审核|look over|复审, approve|approval|sign off|批准|审批|approver|signed off|审批通过, log|日志,
error|错误|报错, user|用户|end user, comment|注释, timeout|time out|times out|timed out|超时, expire|expiry|expiration
|ttl|valid for|good for|lifetime|last|lasts|过期|有效期|失效|有效|stop working|lapse|time to live|validity|lifespan
|有效时间|过期时间|到期, retry|retried|重试|reattempt|try again, cache|缓存, backup|back up|backed up|备份
|take a backup, port|端口|端口号, api|接口, endpoint, token|令牌, password|密码|passphrase|口令, install|安装|装, build
|built|构建|编译, bundle|打包, indent|indentation|缩进, own|owner|responsible|in charge|负责|负责人|归|belongs to
|belong to|ownership|owned|归属|responsibility, maintain|maintainer|维护|look after|looks after|maintenance, default
|默认, directly|straight|直接, upload|上传, download|下载, email|mail|邮件|邮箱, secret|密钥, start|begin|launch|启动
|开始|kick off|kicks off|startup|start up|boot|commence|spin up|bring up|起始, create|创建|新建|spawn|建立, check|verify
|检查|校验|validate|verification|验证|核对, lint|linter, format|formatter|格式化|格式, migration|迁移, money|monetary
|amount|金额, integer|int|whole number|整数, timestamp|时间戳, table|表, column|列, line|行, image|镜像, ci
|continuous integration|pipeline|流水线, cli|command line|命令行, ui|user interface|界面, env var|environment variable
|环境变量, name|named|命名|名字|名称|叫, variable|变量, function|函数, request|请求, coverage|覆盖率, meeting|会议|开会
|例会, standup|stand up|站会, queue|队列, session|会话, order|订单, payment|支付, page|页面|页, reset|重置, restart
|reboot|重启, rotate|rotation|轮换, ask|confirm with|check with|询问|问|征求|请示, generate|生成|产生, id|ids
|identifier, stderr|standard error, stdout|standard output, change|变更, add|introduce|添加|新增|引入|加, large|big|大,
small|tiny|小, fast|quick|快, slow|慢, fail|failure|失败, pass|succeed|successful|成功, wipe|clear|purge|清空|清除|清理
|flush|clean out|清零|清掉, display|show|shown|展示|显示|呈现, explain|describe|解释|说明, customer|客户|顾客, account
|账号|账户, ticket|issue|工单, bug|defect|缺陷, flaky|unreliable|intermittent|不稳定, vendor|third party|第三方, login
|log in|sign in|登录, search|搜索, export|导出, import|导入, module|模块, component|组件, index|索引, query|查询|查,
mock|stub, permission|consent|go ahead|同意|许可, price|价格, phone|phone number|手机号, mask|redact|脱敏|打码, pii
|personal data|个人信息|隐私数据, container|容器, cluster|集群, gateway|网关, alert|告警|报警, monitor|监控, rollback
|roll back|revert|回滚, compress|压缩, thread|线程, concurrent|concurrency|parallel|simultaneous|并发|并行, primary key
|pk|主键, foreign key|外键, transaction|事务, lockfile|lock file|锁文件, weekend|周末, weekday|working day|workday
|business day|工作日, holiday|节假日, semicolon|分号, changelog|release notes|更新日志|变更日志, picture|photo|图片,
video|视频, attachment|附件, paginate|pagination|分页, report|报表|报告, idempotent|幂等, read only|readonly|只读,
credential|凭证|凭据, certificate|cert|证书, domain|域名, feature flag|feature toggle|功能开关, sort|排序, print|打印
|输出到, type hint|type annotation|类型注解|类型标注, force push|强推|强制推送, share|共享, theme|主题, emoji|表情
|表情符号, 不同, 不错, 别名, 区别, 识别, 类别, 特别, 分别, 无线, 未来, 用例, 用途, 调用, 引用, 作用, 通用, 存在, 中心,
中间件, 上游, 下游, 下单, 地址, 地区, 本地化, 文本, 成本, 副本, 对象, 对外, 对内, 对账, 数组, 数字, 会员, 行为, 响应,
需求, 开放, 其他, 以上, 以下, 主要, 摘要, 个人, 按钮, 性能, 前缀, 后缀, 后台, 前台, 实时, 定时, 同时, 上个, 下个, 上周,
下周, 读写, interval|frequency|cadence|间隔|周期|频率|每隔, deadline|due|due date|cutoff|截止|截止日期|截止时间, finish
|complete|完成, end|terminate|结束|终止, cost|charge|费用|收费, promise|guarantee|承诺|保证, wait|delay|等待|延迟,
latest|newest|most recent|最新, memory|ram|内存, idle|inactive|inactivity|空闲|闲置, separate|its own|their own|独立
|单独, next to|alongside|beside|colocated|旁边, developer|engineer|programmer|工程师|程序员|开发者, talk|communicate
|通信|通讯, fetch|retrieve|obtain|获取|拉取, read|加载, reach|reachable|accessible, collect|gather|scrape|收集|采集,
employee|staff|员工, buy|purchase|bought|购买|采购, pay|paid|付款|付费, submit|hand in|turn in|交给|上交, notify|inform
|notification|通知|告知, trigger|触发, choose|pick|select|chosen|选择, fix|repair|修复, update|更新, upgrade|升级,
cancel|call off, renew|renewal|续期|续费, lock|lock out|锁住, block|阻止|拦截, hide|hidden|conceal|隐藏, copy|复制|拷贝,
split|divide|拆分|切分, convert|transform|转换, calculate|compute|计算, schedule|调度|排期, track|跟踪|追踪, measure
|测量|衡量, translate|localise|翻译, draw|drawn|plot|绘制|画, train|训练, publish|发表, register|sign up|signup|注册,
logout|log out|sign out|登出|退出登录, invite|invitation|邀请, refund|退款, invoice|发票, contract|合同|合约, budget
|预算, manager|经理, colleague|coworker|同事, student|pupil|学生, supplier|供应商, company|firm|公司, laptop
|notebook computer|笔记本电脑, template|模板|模版, link|hyperlink|链接, chart|图表, spec|specification, admin
|administrator|管理员, param|parameter|参数, arg|argument, stats|statistics|统计, temp|temporary|临时, permanent|forever
|indefinite|永久, immediate|right away|at once|instant|立即|马上|立刻, same|identical|相同|一样, multiple|several|多个,
simple|plain|简单, wrong|incorrect, correct|正确, broken|坏了, important|重要, beginner|novice|new to|新手, experienced
|seasoned|资深, familiar|熟悉, because|因为|由于|due to, if|in case|如果|若|假如, except|apart from|other than|除了,
below|低于|小于|少于, above|over|more than|greater than|larger than|bigger than|higher than|exceed|beyond|超过|大于|高于
|多于|超出, 太|过于, new|新, final|最后, sample|采样|抽样, inventory|stock|库存, 经常|常常, see|visible|view|看到|查看
|可见, kilogram|kg|公斤|千克, metre|meter|米, pixel|px|像素, wide|width|宽度, height|tall|高度, browser|浏览器, editor
|编辑器, rule|规则, policy|策略, hardcode|hard code|硬编码|写死, semver|semantic version
"""

# The words of a row mean the same in some sentences only, so they count as one if an embedding model finds the two
# sentences alike. The model alone cannot say: it puts `lock` nearer to `unlock` than `finish` to `complete`.
NEAR_SYNONYMS = """
handle provide supply, use power drive, use follow, use choose, use work, use come, run work,
run handle process perform, handle control govern configure set, own maintain handle, follow meet satisfy obey respect,
store record, store track, collect record capture, write build, write implement develop,
create generate make produce build, go report, go push upload, go post, post publish, commit submit,
read fetch come pull load, delete wipe discard, wipe reset, edit change update, check inspect, sort order rank,
reach access available see, display render present format, display see, start trigger fire, expire end timeout,
finish end, close end, run apply, require expect demand, limit restrict, tell notify alert warn, tell narrate,
cost price, error failure exception, customer client
"""
# As loosely, these name what kind of thing a value is, or only stress a point.
SPARE = """
temperature rate amount quantity speed endpoint address url date cycle way approach option choice rule policy
requirement measurement total entry character exact explicit proper permanent directly see
"""

# Which thing a claim is about. Claims about different ones of a row never contradict each other.
SCOPES = (
    "production|prod|生产|线上|正式, staging|预发|预发布, dev|development|开发,"
    "local|locally|本地, test, qa, ci, sandbox|沙箱",
    "frontend|front end|前端, backend|back end|后端, web|网页,"
    "mobile|移动端, ios, android|安卓, desktop|桌面, admin, cli, worker",
    "unit|单元, integration|集成, e2e|end to end|端到端, smoke|冒烟, load|压测",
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
    ("", "manual|by hand|手动|手工, automatic|automatically|automated|auto|自动"),
    ("", "sync|synchronous|同步, async|asynchronous|异步"),
    ("", "public|公开, private|私有"),
    ("", "ascending|升序, descending|降序"),
    ("", "uppercase|upper case|大写, lowercase|lower case|小写"),
    ("", "absolute|绝对, relative|相对"),
    ("", "soft|软, hard|硬|物理"),
    ("", "true, false"),
    ("", "北京, 上海, 广州, 深圳, 杭州, 南京, 苏州, 无锡, 成都, 重庆, 武汉, 西安, 天津, 香港, 新加坡"),
    ("", "singular|单数, plural|复数"),
    ("", "morning|上午|早上, afternoon|下午, evening|晚上"),
    ("", "up|向上, down|向下"),
    ("", "opt in, opt out"),
    ("", "lazy|lazily|懒加载, eager"),
    ("", "static|静态, dynamic|动态"),
    ("", "stateless|无状态, stateful|有状态"),
    ("", "formal, informal|casual"),
    ("", "metric unit|metric system|公制, imperial unit|imperial system|英制"),
    ("", "remote|远程, on site|onsite|in person|现场"),
    ("", "client side, server side"),
    ("", "concurrent, serial|sequential|one at a time|串行"),
    ("", "cent|分为单位|按分, dollar|元为单位|按元"),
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
        "per second|每秒, per minute|every minute|每分钟,"
        "hourly|every hour|每小时, daily|every day|each day|once a day|每天|每日, nightly|every night|each night|每晚,"
        "weekly|every week|once a week|每周, monthly|every month|once a month|每月, quarterly|every quarter|每季度,"
        "yearly|annually|every year|每年",
    ),
)

# A thing has one of these, so another value replaces the first.
SINGLE_VALUED = """
default primary own maintain name lead region manager contact license prefix domain url address bucket channel
point official canonical main reviewer editor base deadline sort truth
"""
# A thing can have many of these, so another value adds to the first.
MANY_VALUED = """
support know accept allow include require depend import export offer provide expose speak learn experience familiar
expert integrate return emit ignore skip add read check cover work available
login
"""
